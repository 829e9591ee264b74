package secret

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/org/diffbot/internal/once"
)

// A setting of "token: x" is one thing in a file, and another in a message such as "spec.token: Required value".
type origin int

const (
	inObject origin = iota
	inMessage
)

// findSecrets returns all that is secret in a text: by its form, for being in a set, or either in base64.
func findSecrets(text string, from origin, sets ...*Set) []span {
	return slices.Concat(findInText(text, from), find(text, sets...), findInBase64(text, sets...))
}

// findInBase64 returns the runs of base64 that hold a secret.
func findInBase64(text string, sets ...*Set) []span {
	var spans []span
	for _, run := range base64Runs(text) {
		decoded, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(text[run.start:run.end], "="))
		if err != nil || !utf8.Valid(decoded) {
			continue
		}
		if plain := string(decoded); len(findInText(plain, inObject))+len(find(plain, sets...)) > 0 {
			spans = append(spans, run)
		}
	}
	return spans
}

// findInText returns what is secret by its form alone.
func findInText(text string, from origin) []span {
	spans := slices.Concat(findURLPasswords(text), findPrivateKeys(text), findKnownForms(text), findSettings(text, from))
	if from == inObject {
		spans = append(spans, findEmbeddedSecrets(text)...)
	}
	return spans
}

// A formFinder searches each text once, since the versions of an object mostly have the same ones. The zero value is ready.
type formFinder struct {
	found map[string][]span
	// shared, if set, holds what all finders of a report have found in long texts.
	shared *once.Map[string, []span]
}

func (f *formFinder) find(text string) []span {
	const long = 1 << 10
	if f.shared != nil && len(text) >= long {
		return f.shared.Value(text, func() []span { return findInText(text, inObject) })
	}
	spans, known := f.found[text]
	if !known {
		if f.found == nil {
			f.found = map[string][]span{}
		}
		spans = findInText(text, inObject)
		f.found[text] = spans
	}
	return spans
}

func base64Runs(text string) []span {
	const shortest = 11
	var runs []span
	for i := 0; i < len(text); i++ {
		start := i
		for i < len(text) && (isAlphanumeric(text[i]) || text[i] == '+' || text[i] == '/') {
			i++
		}
		if i-start >= shortest {
			runs = append(runs, span{start, len(text) - len(strings.TrimLeft(text[i:], "="))})
		}
	}
	return runs
}

func isAlphanumeric(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || isDigit(c)
}

var urlPasswords = []*regexp.Regexp{
	regexp.MustCompile(`://[^\s/:@"']*:([^\s/"]+)@`),
	// A password with a slash, which no port has.
	regexp.MustCompile(`://[\w.-]*:(\d*[^\s\d/"',@$][^\s",@]*)@`),
	// A token in place of the user.
	regexp.MustCompile(`https?://([\w-]{16,})@`),
	// The form that Go's MySQL driver takes.
	regexp.MustCompile(`\w:([^\s"]+)@(?:tcp|unix)\(`),
}

func findURLPasswords(text string) []span {
	if !strings.Contains(text, "@") {
		return nil
	}
	var spans []span
	offset := 0
	for line := range strings.Lines(text) {
		if strings.Contains(line, "@") && (strings.Contains(line, "://") || strings.Contains(line, "(")) {
			for _, form := range urlPasswords {
				spans = append(spans, literalGroups(form, line, offset)...)
			}
		}
		offset += len(line)
	}
	return spans
}

// privateKey takes a key that was cut short as far as it looks like one.
var privateKey = regexp.MustCompile(`(?s)-----BEGIN [A-Z\d ]*PRIVATE KEY[A-Z ]*-----\s*(?:(.*?)\s*-----END |([\w+/=\s\\]*[\w+/=]))`)

func findPrivateKeys(text string) []span {
	if !strings.Contains(text, "PRIVATE KEY") {
		return nil
	}
	return literalGroups(privateKey, text, 0)
}

// literalGroups returns what the groups of a form match, unless that is only a variable.
func literalGroups(form *regexp.Regexp, text string, offset int) []span {
	var spans []span
	for _, match := range form.FindAllStringSubmatchIndex(text, -1) {
		for group := range slices.Chunk(match[2:], 2) {
			if start, end := group[0], group[1]; start >= 0 && isLiteral(text[start:end]) {
				spans = append(spans, span{offset + start, offset + end})
			}
		}
	}
	return spans
}

// A knownForm finds a credential by the text around it. Its groups are the secret, and hint saves most searches.
type knownForm struct {
	hint string
	form func() *regexp.Regexp
	// anywhere, if set, is the form without the word boundary at its start. A search for that can skip to
	// each hint, so it is many times faster at ruling out a long text.
	anywhere func() *regexp.Regexp
}

func compileOnUse(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// containing is a credential that has a fixed text somewhere in it.
func containing(hint, expression string) knownForm {
	return knownForm{hint: hint, form: compileOnUse(expression)}
}

// prefixed is a token that its issuer starts with a fixed text, which stays visible.
func prefixed(prefix, rest string) knownForm {
	expression := regexp.QuoteMeta(prefix) + rest
	return knownForm{prefix, compileOnUse(`\b` + expression), compileOnUse(expression)}
}

func (k knownForm) mayBeIn(text string) bool {
	return strings.Contains(text, k.hint) && (k.anywhere == nil || k.anywhere().MatchString(text))
}

var knownForms = []knownForm{
	prefixed("gh", `[pousr]_([A-Za-z\d]{30,})`), // GitHub
	prefixed("github_pat_", `(\w{30,})`),
	prefixed("gl", `(?:pat|dt|rt|ptt|cbt|ft|ffct|imt|oas|soat|agent)-([\w.-]{20,})`), // GitLab
	prefixed("GR1348941", `([\w-]{20,})`),
	prefixed("glsa_", `(\w{40,})`), // Grafana
	prefixed("glc_", `([\w+/=]{32,})`),
	prefixed("xox", `[abeoprs]-(\d[A-Za-z\d-]{20,})`), // Slack
	prefixed("xapp-", `(\d-[\w-]{20,})`),
	prefixed("AIza", `([\w-]{35})`), // Google
	prefixed("GOCSPX-", `([\w-]{28})`),
	prefixed("ABSK", `([\w+/=]{100,})`),           // Amazon Bedrock
	prefixed("do", `[opr]_v1_([a-f\d]{64})`),      // DigitalOcean
	prefixed("hv", `[bs]\.([\w-]{24,})`),          // Vault
	prefixed("atlasv1.", `([\w=-]{60,})`),         // Terraform Cloud
	prefixed("AGE-SECRET-KEY-", `(1\w{58})`),      // age
	prefixed("ops_", `(eyJ[\w+/=]{100,})`),        // 1Password
	prefixed("dp.", `(?:pt|st|sa)\.([\w.]{40,})`), // Doppler
	prefixed("sha256~", `([\w-]{43})`),            // OpenShift
	prefixed("tskey-", `[a-z]+-(\w+-\w{20,})`),    // Tailscale
	prefixed("dckr_pat_", `([\w-]{20,})`),         // Docker Hub
	prefixed("AKCp", `([A-Za-z\d]{69})`),          // Artifactory
	prefixed("npm_", `([A-Za-z\d]{36})`),
	prefixed("pypi-", `(AgE[\w-]{50,})`),
	prefixed("rubygems_", `([a-f\d]{48})`),
	prefixed("pul-", `([a-f\d]{40})`),                                  // Pulumi
	prefixed("dapi", `([a-f\d]{32})`),                                  // Databricks
	prefixed("dt0c01.", `(\w{24}\.\w{64})`),                            // Dynatrace
	prefixed("sntry", `[su]_([\w+/=]{60,})`),                           // Sentry
	prefixed("pscale_", `(?:tkn|pw|oauth)_([\w.=-]{32,})`),             // PlanetScale
	prefixed("HRKU-", `([\w-]{60})`),                                   // Heroku
	prefixed("hf_", `([A-Za-z]{34})\b`),                                // Hugging Face
	prefixed("sk-", `(?:ant|proj|svcacct|admin)-([\w-]{80,})`),         // Anthropic and OpenAI
	prefixed("SG.", `([\w-]{22}\.[\w-]{43})`),                          // SendGrid
	prefixed("xkeysib-", `([\w-]{81})`),                                // Brevo
	prefixed("shp", `(?:at|ca|pa|ss)_([A-Fa-f\d]{32})`),                // Shopify
	prefixed("lin_api_", `(\w{40})`),                                   // Linear
	containing("k_", `\b[rs]k_(?:live|test|prod)_([A-Za-z\d]{16,})`),   // Stripe
	containing("Q~", `\b([\w~.]{3}\dQ~[\w~.-]{31,34})`),                // Microsoft Entra
	containing(".eyJ", `\b(eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,})`), // A signed JWT

	// A password can be guessed from its hash.
	containing("$2", `\$2[abxy]\$\d\d\$([./A-Za-z\d]{53})`),

	prefixed("hooks.slack.com/", `(?:services|workflows|triggers)/(T[\w/]{20,})`),
	prefixed("webhook.office.com/", `webhookb2/([\w@/-]{60,})`),
	prefixed("discord", `(?:app)?\.com/api/webhooks/\d+/([\w-]{30,})`),
	prefixed("api.telegram.org/", `bot\d+:([\w-]{30,})`),

	// The digit tells a token from a sentence about one.
	prefixed("Bearer ", `([\w.~+/-]{12,}\d[\w.~+/=-]*|[\w.~+/-]*\d[\w.~+/=-]{12,})`),
	prefixed("curl ", `(?:[^\n|;&]{0,200} )?(?:-u|--user) ["']?[^\s:"']+:([^\s"']+)`),
	prefixed("mysql", `\w* (?:[^\n|;&]{0,200} )?-p["']?([^\s"']+)`),
}

func findKnownForms(text string) []span {
	const shortest = 9
	if len(text) < shortest {
		return nil
	}
	var spans []span
	for _, known := range knownForms {
		if known.mayBeIn(text) {
			spans = append(spans, literalGroups(known.form(), text, 0)...)
		}
	}
	return spans
}
