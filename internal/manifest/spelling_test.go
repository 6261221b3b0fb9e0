package manifest

import "testing"

func TestOnlyANearMissIsTakenForAFlag(t *testing.T) {
	for _, c := range [][3]string{
		{"etcd", "listen-metrics-ulrs", "listen-metrics-urls"}, {"etcd", "data_dir", "data-dir"}, {"etcd", "datadir", "data-dir"},
		{"kube-apiserver", "etcd-server", "etcd-servers"}, {"kube-apiserver", "etcd-ca-file", "etcd-cafile"},
		{"kube-scheduler", "leader-ellect", "leader-elect"},
		// These are real, older, newer or another program's.
		{"kube-apiserver", "secure_port", ""}, {"kube-apiserver", "insecure-port", ""}, {"kube-apiserver", "tls-max-version", ""},
		{"etcd", "log-output", ""}, {"etcd", "experimental-initial-corrupt-check", ""}, {"kube-scheduler", "some-new-flag", ""}, {"haproxy", "datadir", ""},
	} {
		if got := meantFlag(c[0], c[1]); got != c[2] {
			t.Errorf("%s --%s is taken for %q, want %q", c[0], c[1], got, c[2])
		}
	}
}
