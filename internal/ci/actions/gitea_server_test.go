package actions

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/org/diffbot/internal/filetest"
)

const giteaSettings = `-- custom/conf/app.ini --
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %[1]d
ROOT_URL = http://127.0.0.1:%[1]d/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[log]
LEVEL = error
`

// A giteaServer is a real Gitea on loopback.
type giteaServer struct {
	t        *testing.T
	dir, url string
}

func startGitea(t *testing.T) giteaServer {
	if testing.Short() {
		t.Skip("Gitea is slow to start")
	}
	if _, err := exec.LookPath("gitea"); err != nil {
		t.Skip("needs gitea")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	_ = listener.Close()
	g := giteaServer{t: t, dir: t.TempDir(), url: "http://" + listener.Addr().String()}
	filetest.Write(t, g.dir, fmt.Sprintf(giteaSettings, listener.Addr().(*net.TCPAddr).Port))

	web := g.command("web")
	web.Stdout = t.Output()
	web.Stderr = web.Stdout
	web.Cancel = func() error { return web.Process.Signal(os.Interrupt) }
	web.WaitDelay = 10 * time.Second
	if err := web.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = web.Wait() })
	g.await("Gitea to start", func() bool {
		response, err := http.Get(g.url + "/api/healthz")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	return g
}

func (g giteaServer) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(g.t.Context(), "gitea", args...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + g.dir, "GITEA_WORK_DIR=" + g.dir}
	return cmd
}

// admin runs a command, and returns the last word that it prints.
func (g giteaServer) admin(args ...string) string {
	g.t.Helper()
	out, err := g.command(args...).CombinedOutput()
	words := strings.Fields(string(out))
	if err != nil || len(words) == 0 {
		g.t.Fatalf("gitea %v: %v: %s", args, err, out)
	}
	return words[len(words)-1]
}

func (g giteaServer) addUser(name string) {
	g.admin("admin", "user", "create", "--username", name, "--email", name+"@example.com",
		"--random-password", "--must-change-password=false")
}

func (g giteaServer) token(user, scopes string) string {
	return g.admin("admin", "user", "generate-access-token", "--username", user, "--token-name", scopes, "--scopes", scopes, "--raw")
}

// call sends JSON, and reads the answer into result unless that is nil.
func (g giteaServer) call(header http.Header, method, path string, body object, result any) {
	g.t.Helper()
	encoded, _ := json.Marshal(body)
	request, _ := http.NewRequestWithContext(g.t.Context(), method, g.url+path, bytes.NewReader(encoded))
	request.Header = header.Clone()
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		g.t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(response.Body)
	if err == nil && result != nil {
		err = json.Unmarshal(answer, result)
	}
	if err != nil || response.StatusCode >= http.StatusMultipleChoices {
		g.t.Fatalf("%s %s: %s, %v: %s", method, path, response.Status, err, answer)
	}
}

func (g giteaServer) await(what string, done func() bool) {
	g.t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !done(); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			g.t.Fatal("gave up waiting for", what)
		}
	}
}

const runnerService = "/api/actions/runner.v1.RunnerService/"

// addRunner registers the test as a runner, and returns the header that says so.
func (g giteaServer) addRunner() http.Header {
	var registered struct{ Runner struct{ UUID, Token string } }
	runner := object{"name": "test", "token": g.admin("actions", "generate-runner-token"), "labels": []string{"test"}}
	g.call(http.Header{}, http.MethodPost, runnerService+"Register", runner, &registered)
	return http.Header{"X-Runner-Uuid": {registered.Runner.UUID}, "X-Runner-Token": {registered.Runner.Token}}
}

// nextJob takes a job as a runner does, and returns its context: the event, the token and the values of the variables.
func (g giteaServer) nextJob(runner http.Header) object {
	var fetched struct{ Task struct{ Context object } }
	g.await("a job", func() bool {
		g.call(runner, http.MethodPost, runnerService+"FetchTask", object{}, &fetched)
		return fetched.Task.Context != nil
	})
	return fetched.Task.Context
}
