package execproc

import (
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

// conmonCall is what conmon's arguments say.
type conmonCall struct {
	id     string
	names  model.Container
	isExec bool
	// timeout is 0 for a lifecycle hook.
	timeout time.Duration
}

func parseConmon(argv []string) conmonCall {
	var call conmonCall
	for i := 1; i < len(argv); i++ {
		flag, value, joined := strings.Cut(argv[i], "=")
		takeValue := func() string {
			if !joined && i+1 < len(argv) {
				i++
				return argv[i]
			}
			return value
		}
		switch flag {
		case "-c", "--cid":
			call.id = strings.Clone(takeValue())
		case "-n", "--name":
			call.names = parseCRIOName(strings.Clone(takeValue()))
		case "-T", "--timeout":
			if seconds, err := strconv.ParseUint(takeValue(), 10, 31); err == nil {
				call.timeout = time.Duration(seconds) * time.Second
			}
		case "-e", "--exec", "--exec-process-spec":
			call.isExec = true
		case "--runtime-arg", "--runtime-opt", "--exit-command-arg":
			takeValue() // Its value may look like one of conmon's own flags.
		}
	}
	call.names.ID = call.id
	return call
}

// parseCRIOName reads k8s_CONTAINER_POD_NAMESPACE_UID_ATTEMPT.
func parseCRIOName(name string) model.Container {
	parts := strings.Split(name, "_")
	if len(parts) != 6 || parts[0] != "k8s" {
		return model.Container{}
	}
	return model.Container{Name: parts[1], Pod: parts[2], Namespace: parts[3], UID: parts[4]}
}

// runtimeCall is what the arguments of runc, or one of its kind, say.
type runtimeCall struct {
	// verb is "exec", "init", or empty for any other.
	verb, id string
	// detaches means that the runtime should exit as soon as the command runs.
	detaches bool
}

func isRuntime(program string) bool {
	name, _, _ := strings.Cut(program, ".") // Such as runc.amd64.
	return slices.Contains([]string{"runc", "crun", "crun-wasm", "docker-runc", "youki", "runsc"}, name)
}

func parseRuntime(argv []string) (call runtimeCall, ok bool) {
	if len(argv) < 2 {
		return call, false
	}
	if len(argv) == 2 && argv[1] == "init" && (argv[0] == "/proc/self/exe" || isRuntime(path.Base(argv[0]))) {
		return runtimeCall{verb: "init"}, true
	}
	if !isRuntime(path.Base(argv[0])) {
		return call, false
	}
	verb := slices.Index(argv, "exec")
	if verb < 0 {
		return call, true
	}
	call.verb = "exec"
	for _, argument := range argv[verb+1:] {
		if isContainerID(argument) {
			call.id = argument // With conmon-rs the command follows.
			break
		}
		call.detaches = call.detaches || argument == "-d" || argument == "--detach"
	}
	return call, true
}
