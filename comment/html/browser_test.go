package html

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/org/diffbot/diff"
)

var shop = diff.Report{Targets: []diff.Target{
	{Name: "shop", Cluster: "production", Changes: []diff.Change{
		{Action: diff.Update, Kind: "Deployment", Name: "web", Outcome: diff.OutcomeRoutine, Diff: "@@ image @@\n-image: web:1.0\n+image: web:1.1\n"},
		{Action: diff.Delete, Kind: "Service", Name: "old"},
		{Action: diff.Rejected, Kind: "Deployment", Name: "api", Reasons: []string{"replicas: must be positive"}},
	}},
	{Name: "mail", Cluster: "staging", Warnings: []string{"The chart was not downloaded."}, Changes: []diff.Change{
		{Action: diff.Update, Kind: "ConfigMap", Name: "relay", Diff: "@@ data.level @@\n-level: info\n+level: DEBUG\n"},
	}},
}}

// Expressions about the page.
const (
	visibleRows = `all(".row").filter((row) => row.checkVisibility()).map((row) => row.id.split("/").pop() || "message")`
	focused     = `document.activeElement.id || document.activeElement.parentElement.id`
	isDark      = `parseInt(getComputedStyle(document.body).backgroundColor.slice(4)) < 128`
	fitsWidth   = `document.documentElement.scrollWidth <= document.documentElement.clientWidth`
)

// serve fails the test on any request but that for the page. report gets the server's address.
func serve(t *testing.T, report func(url string) diff.Report) string {
	server := httptest.NewUnstartedServer(nil)
	page := draw(t, report("http://"+server.Listener.Addr().String()))
	server.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/report.html" {
			t.Errorf("the page asked for %s", r.URL)
		}
		_, _ = io.WriteString(w, page)
	})
	server.Start()
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL + "/report.html"
}

func TestInChromium(t *testing.T) {
	session := startBrowser(t)
	url := serve(t, func(string) diff.Report { return shop })
	for name, test := range map[string]func(b browser, url string){
		"search": testSearch, "filters": testFilters, "links": testLinks, "keyboard": testKeyboard, "themes": testThemes,
		"phone": testPhone, "hostile text": testHostileText, "policy": testPolicy, "5000 objects": testLargeReport,
	} {
		t.Run(name, func(t *testing.T) {
			b := browser{t, session.url}
			b.open(url)
			test(b, url)
		})
	}
}

func testSearch(b browser, _ string) {
	b.expect(visibleRows, "api,old,web,message,relay")
	for words, want := range map[string]string{
		"debug": "relay", "POSITIVE": "api", "staging": "message,relay", "shop deployment": "api,web", "downloaded": "message", ".*": "",
	} {
		b.press("/" + keyEscape + words)
		b.expect(visibleRows, want)
		b.expect(`all("#empty")[0].hidden === `+visibleRows+`.length > 0`, "true")
		b.click("h1")
	}
	b.press(keyEscape)
	b.expect(visibleRows, "api,old,web,message,relay")
}

func testFilters(b browser, _ string) {
	b.click(`#outcomes [data-outcome="unchecked"]`)
	b.expect(visibleRows, "message")
	b.click(`#outcomes [data-outcome="fails"]`)
	b.expect(visibleRows, "api,message")
	b.click(`option[value="Deployment"]`)
	b.expect(visibleRows, "api")
	b.expect(`all("#count")[0].textContent`, "1 of 5 shown")
	b.expect(`all(".cluster").map((cluster) => cluster.hidden)`, "false,true")
	b.click(`#outcomes [data-outcome="fails"]`)
	b.click(`#outcomes [data-outcome="unchecked"]`)
	b.expect(visibleRows, "api,web")
}

func testLinks(b browser, url string) {
	const web = "/production/shop/Deployment/web"
	const diffShown = `all("[id='` + web + `'] ins")[0].checkVisibility()`
	b.expect(diffShown, "false")
	b.open(url + "#" + web)
	b.expect(diffShown, "true")
	b.expect(focused, web)

	b.click(`[data-kind="ConfigMap"] summary`)
	b.click(`[data-kind="ConfigMap"] a`)
	b.expect("location.hash", "#/staging/mail/ConfigMap/relay")

	b.press("/relay")
	b.post("/url", params{"url": url + "#" + web})
	b.expect(diffShown, "true")
}

func testKeyboard(b browser, _ string) {
	const isOpen = "document.activeElement.parentElement.open"
	b.press(keyTab)
	b.expect(focused, "theme")
	b.press("/deployment" + keyEnter + "jjj")
	b.expect(focused, "/production/shop/Deployment/web")
	b.press(keyRight)
	b.expect(isOpen, "true")
	b.press(keyEnter)
	b.expect(isOpen, "false")
	b.press("k")
	b.expect(focused, "/production/shop/Deployment/api")
	b.press(keyLeft + keyLeft)
	b.expect(focused, "/production/shop")
	b.press(keyEscape + keyLeft + keyDown + keyDown)
	b.expect(focused, "/staging/mail")
}

func testThemes(b browser, url string) {
	for _, system := range []struct{ theme, before, after string }{{"dark", "true", "false"}, {"light", "false", "true"}} {
		b.emulate("setEmulatedMedia", params{"features": []params{{"name": "prefers-color-scheme", "value": system.theme}}})
		b.open(url)
		b.expect(isDark, system.before)
		b.click("#theme")
		b.expect(isDark, system.after)
		b.expect(`new Set(all(".diff > *").map((block) => getComputedStyle(block).backgroundColor)).size`, "3")
	}
}

// everywhere puts one text in each field of a report that the page shows.
func everywhere(text string) diff.Report {
	source := &diff.Source{File: text, Line: 1}
	texts := []string{text}
	versions := []diff.VersionChange{{Name: text, From: text, To: text + "2"}}
	change := diff.Change{
		Action: diff.Update, APIVersion: text, Kind: text, Namespace: text, Name: text, PreviousName: text, Fields: texts,
		Diff: "@@ " + text + " @@\n " + text + "\n-a: " + text + "\n+a: b" + text + "\n", Reasons: texts,
		Notes: []diff.Note{{Code: text, Message: text}}, Images: versions, Charts: versions, Source: source,
		Schema: []diff.SchemaChange{{Effect: diff.SchemaEffect(text), Version: text, Field: text}},
	}
	odd := diff.Change{Action: diff.Action(text), Outcome: diff.Outcome(text)}
	return diff.Report{Base: text, Head: text, Error: text, Warnings: texts, Remarks: texts, Targets: []diff.Target{{
		Name: text, Path: text, Cluster: text, Deployer: &diff.Deployer{Kind: text, Namespace: text, Name: text},
		Chart: &versions[0], Mode: text, KubeVersion: text, Error: text, ErrorSource: source, Warnings: texts, Remarks: texts,
		Changes: []diff.Change{change, odd},
	}}}
}

func testPhone(b browser, _ string) {
	b.emulate("setDeviceMetricsOverride", params{"width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": false})
	defer b.emulate("clearDeviceMetricsOverride", params{})
	b.open(serve(b.t, func(string) diff.Report { return everywhere(strings.Repeat("long", 40)) }))
	b.click("#expand")
	b.expect(fitsWidth, "true")
	b.expect(`all("#tree *").filter((node) => node.getBoundingClientRect().right > 360).map((node) => node.className)`, "")
}

func testHostileText(b browser, _ string) {
	var markup string
	b.open(serve(b.t, func(url string) diff.Report {
		markup = `"'></title></option></style></script><img src="` + url + `/image"><script>window.ran = true</script>{{.}}&lt;<!--`
		return everywhere(markup + "\u202e")
	}))
	b.click("#expand")
	b.expect(`[all("img").length, all("script").length, all("style").length, window.ran]`, "0,1,1,")
	b.expect(`all(".cluster b")[0].textContent`, markup+`\u202e`)
	b.expect(`all("del")[0].textContent`, "-a: "+markup+`\u202e`+"\n")
	b.expect(`document.body.textContent.includes("\u202e")`, "false")
	b.expect(`all("a").map((link) => link.getAttribute("href").slice(0, 2))`, "#/,#/,#/")
	b.click("#kind option:last-child")
	b.expect(visibleRows+".length", "1")
}

// The policy is what is left if escaping ever fails.
func testPolicy(b browser, _ string) {
	b.expect(`fetch("/data").catch(() => "refused")`, "refused")
	b.expect(`new Promise((end) => Object.assign(new Image(), {onerror: () => end("refused"), src: "/image"}))`, "refused")
	b.expect(`(async () => document.body.innerHTML = "<b>")().catch((error) => error.name)`, "TypeError")
}

func testLargeReport(b browser, _ string) {
	url := serve(b.t, func(string) diff.Report { return largeReport() })
	b.open(url)
	b.expect(`all(".row").length`, "5000")
	b.expect(visibleRows+".length", "200")
	b.expect(`all("*").length < 5000 * 20`, "true")
	b.press("/object-249-19.")
	b.expect(visibleRows, "object-249-19.")

	b.press(keyEscape)
	b.click("#expand")
	b.expect(`all(".diff").filter((diff) => diff.checkVisibility({contentVisibilityAuto: true})).length < 100`, "true")

	b.open(url + "#/cluster-3/app-123/ConfigMap/shop/object-123-7.")
	b.expect(`document.elementFromPoint(innerWidth / 2, 200).closest(".row").id`, "/cluster-3/app-123/ConfigMap/shop/object-123-7.")
}
