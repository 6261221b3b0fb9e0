package main

import (
	"context"
	"fmt"
	"os"
	"path"
	"strings"
	"unicode"

	"github.com/alecthomas/kingpin/v2"

	"github.com/nodediag/nodediag/manifests"
)

func declareStaticPod(cmd *kingpin.CmdClause) func(context.Context) error {
	var o manifests.StaticPodOptions
	cmd.Flag("image", "The agent's image. Use the DaemonSet's.").Required().StringVar(&o.Image)
	cmd.Flag("kubeconfig", "The kubelet's kubeconfig on the node, or empty for none.").Default("/etc/kubernetes/kubelet.conf").StringVar(&o.Kubeconfig)
	cmd.Arg("FLAG", "Further flags for run, after --.").StringsVar(&o.Flags)
	return func(context.Context) error {
		if o.Image == "" || strings.ContainsFunc(o.Image, unicode.IsSpace) {
			return fmt.Errorf("--image: %q is not the name of an image", o.Image)
		}
		if o.Kubeconfig != "" && (!path.IsAbs(o.Kubeconfig) || path.Dir(o.Kubeconfig) == "/") {
			return fmt.Errorf("--kubeconfig: %q is not the absolute path of a file in a directory", o.Kubeconfig)
		}
		// A mistake would otherwise show only as a crash loop on each node.
		trial := kingpin.New("nodediag", "")
		declareRun(trial.Command("run", ""))
		if _, err := trial.Parse(append([]string{"run"}, o.Flags...)); err != nil {
			return fmt.Errorf("the flags after --: %w", err)
		}
		manifest, err := manifests.StaticPod(o)
		if err == nil {
			_, err = os.Stdout.Write(manifest)
		}
		return err
	}
}
