package signature

import (
	"strings"
	"sync"
)

// everydayText has the words of healthy logs. A gram that shares little with it
// will seldom stop the scan for nothing.
const everydayText = `Container containerID="containerName= container runtime kubelet.go kubelet_node_status.go ` +
	`kubernetes.io/ Kubernetes kube-system/ kube-apiserver kube-controller-manager kube-scheduler openshift- ` +
	`namespace Namespace: podUID="pod="PodSandbox sandbox "SyncLoop (PLEG): event for pod" ContainerStarted ` +
	`operationExecutor.VerifyControllerAttachedVolume started for volume MountVolume.SetUp succeeded ` +
	`successfully Successfully Started Starting Stopped Stopping systemd[1]: .service: Deactivated ` +
	`level=info msg="{"level":"info","ts":"caller":"etcdserver/ Failed to failed to error: err=" status ` +
	`request response connection resource received from with the is not for Readiness probe Liveness ` +
	`containerd machine-config-daemon certificate controller /var/lib/ directory Removed update node `

const everydayPiece = 4

var everydayPieces = sync.OnceValue(func() map[string]bool {
	pieces := map[string]bool{}
	for i := 0; i+everydayPiece <= len(everydayText); i++ {
		pieces[everydayText[i:i+everydayPiece]] = true
	}
	return pieces
})

// rarestGram picks, among the grams of text at from, from+stride and so on, the
// one least likely to turn up in a line that does not hold the whole text.
func rarestGram(text string, width, from, stride int) (offset int) {
	offset, least := from, commonness(text[from:from+width])
	for i := from + stride; i+width <= len(text) && least > 0; i += stride {
		if c := commonness(text[i : i+width]); c < least {
			offset, least = i, c
		}
	}
	return offset
}

func commonness(gram string) (score int) {
	// Two given words in a row are rarer than any one word.
	const oneWordPenalty = 3
	if !strings.Contains(gram[2:len(gram)-2], " ") {
		score = oneWordPenalty
	}
	for i := 0; i+everydayPiece <= len(gram); i++ {
		if everydayPieces()[gram[i:i+everydayPiece]] {
			score++
		}
	}
	return score
}
