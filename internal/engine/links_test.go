package engine

import (
	"testing"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules"
)

func about(problem model.ProblemName, component model.Component) model.Symptom {
	return model.Symptom{Problem: problem, Component: component, Weight: model.Proof}
}

var (
	sdnPod = model.Container{Namespace: "openshift-sdn", Pod: "sdn-x", Name: "sdn"}
	vipPod = staticPod("kube-vip")
)

// links reports whether the first fault, logged shortly before, explains the second.
func links(t *testing.T, first, second model.Symptom) bool {
	t.Helper()
	s := saved(t)
	first.Weight, second.Weight = model.Proof, model.Proof
	s.log(first, 0, 30)
	s.log(second, 20, 30)
	findings := s.Report(at(30)).Findings
	if len(findings) != 2 {
		t.Fatalf("%s and %s give %s", first.Problem, second.Problem, outline(s.Report(at(30))))
	}
	return !findings[1].IsRoot() && findings[1].Since.Equal(at(20))
}

func TestFaultsThatDoNotDependOnEachOtherAreTwoRoots(t *testing.T) {
	for why, pair := range map[string][2]model.Symptom{
		"a running etcd outlives the kubelet":          {sign("KubeletDown"), memberDown},
		"a running API server outlives the runtime":    {sign("RuntimeUnresponsive"), timeout},
		"what is restarted has a kubelet":              {sign("KubeletDown"), proof("StaticPodCrashLoop", etcdPod)},
		"slowness refuses no connection":               {sign("EtcdSlow"), refused},
		"nor do slow requests":                         {sign("EtcdRequestTimeout"), refused},
		"nor does a slow kubelet":                      {sign("PLEGUnhealthy"), refused},
		"two signs of one component":                   {timeout, refused},
		"another pod's manifest":                       {proof("StaticPodBadCommand", schedulerPod), proof("StaticPodCrashLoop", etcdPod)},
		"another pod's memory":                         {proof("KernelOOMKill", vipPod), proof("ContainerCrashLoop", webPod)},
		"an application is not reached through others": {refused, proof("ContainerCrashLoop", webPod)},
		"nor through the network's pod":                {proof("ContainerCrashLoop", sdnPod), proof("ContainerCrashLoop", webPod)},
		"a resource is not reached through others":     {sign("DiskFull"), sign("APIEndpointUnreachable")},
		"watches are needed only to start":             {sign("InotifyExhausted"), timeout},
		"a certificate warning":                        {about("CertificateRejected", model.APIServer), proof("ContainerCrashLoop", sdnPod)},
		"a name that one certificate lacks":            {about("CertificateNameMismatch", model.APIServer), proof("ContainerCrashLoop", sdnPod)},
		"a broken manifest is no effect":               {sign("LoopbackBroken"), proof("StaticPodBadCommand", etcdPod)},
		"the kubelet runs without the API":             {refused, sign("KubeletDown")},
		"a local fault stops no peer":                  {proof("StaticPodBadCommand", etcdPod), peer("aa")},
	} {
		if links(t, pair[0], pair[1]) {
			t.Errorf("%s and %s are linked, but %s", pair[0].Problem, pair[1].Problem, why)
		}
	}
}

func TestAFaultExplainsWhatNeedsItsComponent(t *testing.T) {
	for _, pair := range [][2]model.Symptom{
		{sign("EtcdDataCorrupt"), memberDown},
		{sign("EtcdDataCorrupt"), refused},
		{sign("EtcdDataCorrupt"), heartbeat},
		{sign("EtcdSlow"), timeout},
		{sign("KubeletDown"), refused},
		{sign("InotifyExhausted"), proof("StaticPodCrashLoop", vipPod)},
		{proof("KernelOOMKill", vipPod), proof("StaticPodCrashLoop", vipPod)},
		{about("CertificateExpired", model.AllInOne), sign("KubeletDown")},
		{proof("ContainerCrashLoop", sdnPod), sign("PodNetworkFailing")},
	} {
		if !links(t, pair[0], pair[1]) {
			t.Errorf("%s does not explain %s", pair[0].Problem, pair[1].Problem)
		}
	}
}

func TestAStaticPodThatServesTheEndpointIsNotItsVictim(t *testing.T) {
	if links(t, sign("APIEndpointUnreachable"), proof("StaticPodCrashLoop", vipPod)) {
		t.Error("they are linked")
	}
}

func TestAComponentThatIsSeenWorkingBlocksThePath(t *testing.T) {
	for works, want := range map[bool]string{false: "EtcdDataCorrupt >APIEndpointUnreachable", true: "EtcdDataCorrupt APIEndpointUnreachable"} {
		s := live(t)
		s.log(proof("EtcdDataCorrupt", model.Container{}), 0)
		if works {
			s.works(model.APIServer, 9)
		}
		s.log(proof("APIEndpointUnreachable", model.Container{}), 10)
		s.expect(10, want)
	}
}

func TestOnlyWhatIsClusterWideExplainsAnotherNode(t *testing.T) {
	for problem, want := range map[model.ProblemName]string{
		"EtcdNoSpace": "EtcdNoSpace >APIServerNotReady", "EtcdDataCorrupt": "EtcdDataCorrupt APIServerNotReady", "EtcdNoLeader": "EtcdNoLeader APIServerNotReady",
	} {
		s := saved(t)
		s.on("cp-1").log(proof(problem, model.Container{}), 0)
		s.log(proof("APIServerNotReady", model.Container{}), 10)
		s.conclude(10, want)
	}
}

func TestAUsersProblemExplainsBuiltInOnes(t *testing.T) {
	settings, err := rules.Load(rules.Paths{Settings: "testdata/breaks.yaml"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	s := live(t)
	s.Reconfigure(settings.Catalog, nil)
	s.log(sign("EncryptionPluginDown"), 0)
	s.check("api", 2, 60, refused)
	s.log(heartbeat, every(10, 10, 60)...)
	s.expect(60, "EncryptionPluginDown >APIServerRefused >>NodeHeartbeatFailing")
}
