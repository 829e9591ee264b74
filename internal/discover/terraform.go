package discover

import (
	"path"
	"regexp"
	"strings"

	"github.com/org/diffbot/internal/config"
	"github.com/org/diffbot/internal/discover/files"
	"github.com/org/diffbot/internal/source/tree"
)

// These read a helm_release as terraform fmt lays it out.
var (
	terraformBlock     = regexp.MustCompile(`(?ms)^resource\s+"helm_release"\s+"[^"]+"\s*\{\s*$(.*?)^\}`)
	terraformComment   = regexp.MustCompile(`(?ms)^\s*(#|//)[^\n]*|^\s*/\*.*?\*/`)
	terraformAttribute = regexp.MustCompile(`(?m)^  (name|namespace|repository|chart|version)\s*=\s*(?:"([^"$]*)")?`)
	terraformFile      = regexp.MustCompile(`\b(file|templatefile)\(\s*"([^"]+\.(?:ya?ml|json)(?:\.\w+)?)"`)
	moduleFolder       = strings.NewReplacer("${path.module}", ".", "${path.root}", ".")
)

// terraformReleases returns the releases that Terraform or OpenTofu installs with values files.
func terraformReleases(r *files.Revision) []outsideApp {
	var apps []outsideApp
	for _, name := range r.Files() {
		isTerraform := path.Ext(name) == ".tf" || path.Ext(name) == ".tofu"
		if !isTerraform || examplePath.MatchString(name) || testFolder.MatchString(name) {
			continue
		}
		text := terraformComment.ReplaceAllString(string(r.Summary(name).Text), "")
		for _, block := range terraformBlock.FindAllStringSubmatch(moduleFolder.Replace(text), -1) {
			apps = append(apps, terraformRelease(r, name, block[1]))
		}
	}
	return apps
}

func terraformRelease(r *files.Revision, file, block string) outsideApp {
	app := outsideApp{name: "a Helm release that " + file + " installs"}
	attributes := map[string]string{}
	isLiteral := true
	for _, match := range terraformAttribute.FindAllStringSubmatch(block, -1) {
		attributes[match[1]] = match[2]
		isLiteral = isLiteral && match[2] != ""
	}
	for _, match := range terraformFile.FindAllStringSubmatch(block, -1) {
		pattern := path.Join(path.Dir(file), shellVariable.ReplaceAllString(match[2], "*"))
		app.settings = append(app.settings, valuesMatching(r, pattern)...)
		isLiteral = isLiteral && match[1] == "file" && tree.Exists(r.FS, pattern)
	}
	if isLiteral {
		app.release = locateChart(r, path.Dir(file), config.Release{
			Name: attributes["name"], Namespace: attributes["namespace"],
			Repository: attributes["repository"], Chart: attributes["chart"], Version: attributes["version"], ValueFiles: app.settings,
		})
	}
	return app
}
