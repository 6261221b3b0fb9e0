package page

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/nodediag/nodediag/test/harness/testenv"
)

// browser drives headless Chromium over its debugging pipe.
type browser struct {
	t        *testing.T
	commands *os.File
	answers  *bufio.Reader
	session  string
	calls    int
	// complaints holds what Chromium logged, such as breaches of the policy.
	complaints []string
}

type params map[string]any

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func startBrowser(t *testing.T) *browser {
	t.Helper()
	program := testenv.Tool(t, "chromium", "chromium-browser", "google-chrome")
	theirCommands, commands, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	answers, theirAnswers, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	// Not t.TempDir: the helper processes may write here for a moment longer.
	profile := must(os.MkdirTemp("", "chromium"))
	chromium := exec.Command(program, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
		"--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--remote-debugging-pipe", "--user-data-dir="+profile)
	if os.Geteuid() == 0 {
		chromium.Args = append(chromium.Args, "--no-sandbox")
	}
	chromium.Env = append(os.Environ(), "TMPDIR="+profile)
	chromium.ExtraFiles = []*os.File{theirCommands, theirAnswers}
	chromium.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := chromium.Start(); err != nil {
		t.Fatal(err)
	}
	theirCommands.Close()
	theirAnswers.Close()
	t.Cleanup(func() {
		_ = syscall.Kill(-chromium.Process.Pid, syscall.SIGKILL)
		_ = chromium.Wait()
		commands.Close()
		answers.Close()
		os.RemoveAll(profile)
	})
	if err := answers.SetReadDeadline(time.Now().Add(5 * time.Minute)); err != nil {
		t.Fatal(err)
	}
	b := &browser{t: t, commands: commands, answers: bufio.NewReader(answers)}
	target := b.call("Target.createTarget", params{"url": "about:blank"}).TargetID
	b.session = b.call("Target.attachToTarget", params{"targetId": target, "flatten": true}).SessionID
	b.call("Log.enable", params{})
	b.call("Runtime.enable", params{})
	b.call("Emulation.setFocusEmulationEnabled", params{"enabled": true})
	return b
}

type result struct {
	TargetID, SessionID string
	Result              struct{ Value any }
	ExceptionDetails    json.RawMessage
}

func (b *browser) call(method string, p params) result {
	b.t.Helper()
	b.calls++
	command := params{"id": b.calls, "method": method, "params": p}
	if b.session != "" {
		command["sessionId"] = b.session
	}
	must(b.commands.Write(append(must(json.Marshal(command)), 0)))
	for {
		var message struct {
			ID            int
			Method        string
			Params, Error json.RawMessage
			Result        result
		}
		if err := json.Unmarshal(bytes.TrimSuffix(must(b.answers.ReadBytes(0)), []byte{0}), &message); err != nil {
			b.t.Fatal(err)
		}
		switch {
		case message.Method == "Log.entryAdded", message.Method == "Runtime.exceptionThrown":
			b.complaints = append(b.complaints, string(message.Params))
		case message.ID != b.calls:
		case message.Error != nil || message.Result.ExceptionDetails != nil:
			b.t.Fatalf("%s %v: %s%s", method, p, message.Error, message.Result.ExceptionDetails)
		default:
			return message.Result
		}
	}
}

func (b *browser) eval(expression string) any {
	b.t.Helper()
	return b.call("Runtime.evaluate", params{"expression": expression, "returnByValue": true, "awaitPromise": true}).Result.Value
}

func (b *browser) expect(condition string) {
	b.t.Helper()
	if b.eval(condition) != true {
		b.t.Errorf("not true: %s", condition)
	}
}

func (b *browser) await(condition string) {
	b.t.Helper()
	testenv.Eventually(b.t, condition, func() bool { return b.eval(condition) == true })
}

// open shows the page as a saved file, with no header to protect it.
func (b *browser) open(data Data, width int) {
	b.t.Helper()
	path := filepath.Join(b.t.TempDir(), "page.html")
	if err := os.WriteFile(path, []byte(html(b.t, data)), 0o600); err != nil {
		b.t.Fatal(err)
	}
	b.visit("file://"+path, width)
}

func (b *browser) visit(url string, width int) {
	b.t.Helper()
	b.call("Emulation.setDeviceMetricsOverride", params{"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": false})
	b.eval(`window.left = true`)
	b.call("Page.navigate", params{"url": "about:blank"})
	b.call("Page.navigate", params{"url": url})
	b.await(`!window.left && location.href != "about:blank" && document.readyState == "complete"`)
}

// choose sets a filter as its control does.
func (b *browser) choose(name, value string) {
	b.t.Helper()
	b.eval(fmt.Sprintf(`{
		const field = document.querySelector('[name=%q]');
		field.value = %q;
		field.dispatchEvent(new Event("change", {bubbles: true}));
	}`, name, value))
}

// tabTo presses Tab until the focus is on such an element.
func (b *browser) tabTo(selector string) {
	b.t.Helper()
	for range 80 {
		if b.press(tab); b.eval(fmt.Sprintf(`document.activeElement.matches(%q)`, selector)) == true {
			return
		}
	}
	b.t.Fatalf("Tab does not reach %s", selector)
}

func (b *browser) click(selector string) {
	b.t.Helper()
	box := b.eval(fmt.Sprintf(`document.querySelector(%q).getBoundingClientRect().toJSON()`, selector)).(map[string]any)
	for _, kind := range []string{"mousePressed", "mouseReleased"} {
		b.call("Input.dispatchMouseEvent", params{
			"type": kind, "button": "left", "clickCount": 1,
			"x": box["x"].(float64) + box["width"].(float64)/2, "y": box["y"].(float64) + box["height"].(float64)/2,
		})
	}
}

const tab, enter, escape = 9, 13, 27

func (b *browser) press(key int) {
	b.t.Helper()
	name := map[int]string{tab: "Tab", enter: "Enter", escape: "Escape"}[key]
	text := map[int]string{enter: "\r"}[key]
	for _, kind := range []string{"keyDown", "keyUp"} {
		b.call("Input.dispatchKeyEvent", params{"type": kind, "key": name, "code": name, "text": text, "windowsVirtualKeyCode": key})
	}
}
