package html

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// WebDriver's names for keys.
const (
	keyTab    = "\uE004"
	keyEnter  = "\uE007"
	keyEscape = "\uE00C"
	keyLeft   = "\uE012"
	keyRight  = "\uE014"
	keyDown   = "\uE015"
)

type params = map[string]any

// A browser is a session of Chromium, steered through chromedriver.
type browser struct {
	t   *testing.T
	url string
}

func startBrowser(t *testing.T) browser {
	if testing.Short() {
		t.Skip("starts a browser")
	}
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip(err)
	}
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--disable-dev-shm-usage", "--no-first-run", "--disable-sync",
		"--disable-background-networking", "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	b := browser{t, startDriver(t) + "/session"}
	var session struct{ SessionID string }
	options := params{"goog:chromeOptions": params{"binary": chromium, "args": args}}
	b.call(http.MethodPost, "", params{"capabilities": params{"alwaysMatch": options}}, &session)
	b.url += "/" + session.SessionID
	t.Cleanup(func() { b.call(http.MethodDelete, "", params{}, nil) })
	return b
}

func startDriver(t *testing.T) (url string) {
	driver := exec.Command("chromedriver", "--port=0")
	if driver.Err != nil {
		t.Skip(driver.Err)
	}
	out, err := driver.StdoutPipe()
	if err == nil {
		err = driver.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = driver.Process.Kill()
		_ = driver.Wait()
	})
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if _, port, ok := strings.Cut(lines.Text(), "started successfully on port "); ok {
			return "http://127.0.0.1:" + strings.TrimSuffix(port, ".")
		}
	}
	t.Fatal("chromedriver did not start")
	return ""
}

func (b browser) call(method, path string, body params, result any) {
	b.t.Helper()
	data, _ := json.Marshal(body)
	request, _ := http.NewRequest(method, b.url+path, bytes.NewReader(data))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		b.t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	data, _ = io.ReadAll(response.Body)
	if err := json.Unmarshal(data, &struct{ Value any }{result}); err != nil || response.StatusCode != http.StatusOK {
		b.t.Fatalf("%s %v: %s", path, body, data)
	}
}

func (b browser) post(path string, body params) {
	b.t.Helper()
	b.call(http.MethodPost, path, body, nil)
}

// open loads a page anew, even if only its fragment differs from that of the last.
func (b browser) open(url string) {
	b.t.Helper()
	b.post("/url", params{"url": "about:blank"})
	b.post("/url", params{"url": url})
}

func (b browser) click(selector string) {
	b.t.Helper()
	var element map[string]string
	b.call(http.MethodPost, "/element", params{"using": "css selector", "value": selector}, &element)
	for _, id := range element {
		b.post("/element/"+id+"/click", params{})
	}
}

func (b browser) press(keys string) {
	b.t.Helper()
	var actions []params
	for _, key := range keys {
		actions = append(actions, params{"type": "keyDown", "value": string(key)}, params{"type": "keyUp", "value": string(key)})
	}
	b.post("/actions", params{"actions": []params{{"type": "key", "id": "keyboard", "actions": actions}}})
}

func (b browser) emulate(command string, settings params) {
	b.t.Helper()
	b.post("/goog/cdp/execute", params{"cmd": "Emulation." + command, "params": settings})
}

// expect compares the value of a JavaScript expression, once the page has handled its events and drawn.
func (b browser) expect(expression, want string) {
	b.t.Helper()
	script := `const all = (selector) => [...document.querySelectorAll(selector)];
		await new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)));
		return String(await (` + expression + `));`
	var got string
	b.call(http.MethodPost, "/execute/sync", params{"script": script, "args": []string{}}, &got)
	if got != want {
		b.t.Errorf("%s\n got %q\nwant %q", expression, got, want)
	}
}
