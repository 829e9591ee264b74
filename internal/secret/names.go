package secret

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// A class says what a name tells of the value under it.
type class int

const (
	ordinary class = iota
	// Names such as "secret" and "secretKey" hold a credential in one chart, and refer to a Secret in the next.
	ambiguous
	// A token or a key. A small number under such a name is a setting.
	credential
	password
	// An HTTP header whose value is a scheme, and then a credential.
	authorization
)

var (
	// Endings that leave a name's meaning as it is, as in passwordHash and DB_PASSWORD_PROD.
	qualifiers = []string{
		"value", "base", "base64", "b64", "hash", "data", "plain", "string",
		"prod", "production", "staging", "dev", "old", "new", "previous",
	}
	// Words that make the "secret" or "key" after them a credential.
	secretKinds = []string{"client", "jwt", "cookie", "session", "app", "api", "shared", "signing", "hmac", "consumer", "oauth"}
	keyKinds    = []string{"api", "access", "license", "encryption", "signing", "master", "account", "integration"}
	// Words after which a "key" may be a credential, or the name of an entry.
	ambiguousKeyKinds = []string{"secret", "private", "client", "tls", "routing", "service", "app", "application", "auth"}
	// Words that make the "pass" after them a directive of nginx.
	upstreams = []string{"proxy", "fastcgi", "grpc", "uwsgi"}
	// endings rules out most names before they are split into words.
	endings = slices.Concat(qualifiers, []string{
		"password", "passwords", "passwd", "passphrase", "pass", "pwd", "pw", "token", "secret", "key", "credential", "credentials",
		"authorization", "auth",
	})
)

// classify reads a name's last words, so passwordKey, tokenPath and secretName are ordinary.
func classify(name string) class {
	name = strings.TrimRightFunc(name, func(r rune) bool { return r == '_' || '0' <= r && r <= '9' })
	endsName := func(ending string) bool {
		start := len(name) - len(ending)
		return start >= 0 && name[start]|0x20 == ending[0] && strings.EqualFold(name[start:], ending)
	}
	if !slices.ContainsFunc(endings, endsName) {
		return ordinary
	}
	words := splitWords(name)
	for len(words) > 1 && slices.Contains(qualifiers, words[len(words)-1]) {
		words = words[:len(words)-1]
	}
	words = append([]string{""}, words...)
	kind, last := words[len(words)-2], words[len(words)-1]
	endsWith := func(endings ...string) bool {
		return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(last, ending) })
	}
	// In S3, the access key is the user's name, and the secret access key is the password.
	isAccessKey := endsWith("accesskey") || last == "key" && kind == "access"
	switch {
	case slices.Contains(words, "existing"), last == "pass" && slices.Contains(upstreams, kind) && name == strings.ToLower(name):
		return ordinary
	case endsWith("password", "passwords", "passwd", "passphrase", "requirepass", "masterauth", "bindpw", "rootpw"),
		last == "pass", last == "pwd", last == "pw":
		return password
	case isAccessKey && !strings.Contains(strings.ToLower(name), "secret"):
		return ambiguous
	case endsWith("token", "apikey", "accesskey", "clientsecret"),
		last == "secret" && slices.Contains(secretKinds, kind),
		last == "key" && (slices.Contains(keyKinds, kind) || kind == "secret" && name == strings.ToUpper(name)):
		return credential
	case endsWith("secret", "secretkey", "privatekey", "credential", "credentials"),
		last == "key" && slices.Contains(ambiguousKeyKinds, kind),
		last == "header" && strings.HasSuffix(name, "HeaderValue"):
		return ambiguous
	case last == "authorization":
		return authorization
	}
	return ordinary
}

// splitWords parts camelCase, snake_case and the like, and lowers the words.
func splitWords(name string) []string {
	var spaced strings.Builder
	runes := []rune(name)
	for i, r := range runes {
		followsLower := i > 0 && !unicode.IsUpper(runes[i-1])
		endsAcronym := i > 0 && i+1 < len(runes) && unicode.IsLower(runes[i+1])
		if unicode.IsUpper(r) && (followsLower || endsAcronym) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !isWordRune(r) })
}

// longestReference also keeps a long line from being read again for each name in it.
const longestReference = 500

const (
	// variable matches what a shell, Flux, Argo CD or a template replaces. One with a default holds a value.
	variable = `\$?\$\{[\w./-]+(?::?[-=?])?\}|\$\{(?:env|file):[^}]*\}|\$\([^)]*\)|\$?\{\{.*?\}\}|\$__\w+\{[^}]*\}|%\{[^}]*\}|` +
		`<path:[^>]*>|\$[a-z_-]+[.:][\w.:-]+|` + bareVariable
	// bareVariable is one without braces. Only a name that tells what it holds sets it apart from a password.
	bareVariable = `\$(?:[A-Z\d_]*(?:PASS|PW|TOKEN|SECRET|KEY|CRED|AUTH|JWT|PAT)[A-Z\d_]*|[a-z_-]*(?:pass|pw|token|secret|key|cred|auth|jwt)[a-z_-]*)\b`
	// call is code that gets a value. A password such as Summer(2024) has no such name.
	call = `(?:[a-zA-Z]+[._][a-zA-Z._]+|(?:get|read|load|fetch|env|file|lookup|secret|input|str)[a-zA-Z]*)\((?:.*\))?`
	// nameWord is a word of a name such as oauth2-proxy, s390x-key or tls-2024.
	nameWord = `(?:[a-z]{1,20}\d{0,3}[a-z]{0,12}|\d{1,4})`
)

var (
	variables       = regexp.MustCompile(variable)
	leadingVariable = regexp.MustCompile(`^(?:` + variable + `)`)
	switchWord      = regexp.MustCompile(`^(?i:true|false|yes|no|on|off|null|nil|none|enabled|disabled|required|optional|read|write|generate)$`)
	smallNumber     = regexp.MustCompile(`^(?:\d{1,7}|(?:\d{1,5}(?:ms|[smhdwy]))+)$`)
	// pointer matches a path, a URL, a YAML alias or tag, an entry in a vault, and code that gets a value.
	pointer = regexp.MustCompile(`^(?:\.?/[a-z][a-z\d._/-]*|[a-z+]+://\S*|\*[a-z_-]+|![a-z_]+ \S+|vault:\S+|os\.environ\S+|` +
		call + `|\$\([a-z][a-z\d_-]*(?: .*)?|` + "`.*`" + `)$`)
	// objectName is one word, or several. It allows for the suffix that kustomize generates.
	objectName = regexp.MustCompile(`^(?:[a-z]{1,20}\d?|` + nameWord + `(?:[-._/]` + nameWord + `)+)(?:-[a-z\d]{10})?$`)
	// document matches lines of settings, which are hidden one by one.
	document   = regexp.MustCompile(`^(?:[\w.-]+:(?: .*)?|\[\w+\])\r?\n`)
	authScheme = regexp.MustCompile(`^(?i:bearer|basic|token|apikey) +`)
)

// isLiteral reports whether a value is there to be read, and does not only say where to find one.
func isLiteral(value string) bool {
	return strings.ContainsFunc(variables.ReplaceAllString(value, ""), isWordRune) && value != Hidden
}

// secretIn returns the part of a value that is secret under a name of this class, if there is one.
func (c class) secretIn(value string) []span {
	if c == ordinary {
		return nil
	}
	scheme := authScheme.FindString(value)
	rest := strings.TrimSpace(value[len(scheme):])
	switch {
	case c == ambiguous && document.MatchString(rest):
		return nil
	case len(rest) > longestReference:
	case c == authorization && scheme == "", !isLiteral(rest), switchWord.MatchString(rest), pointer.MatchString(rest):
		return nil
	case c != password && smallNumber.MatchString(rest):
		return nil
	case c == ambiguous && isKeyName(rest):
		return nil
	case c == credential && caption.MatchString(rest):
		return nil
	case c == credential && variableName.MatchString(rest) && classify(rest) != ordinary:
		return nil
	}
	return []span{{len(scheme), len(value)}}
}

var (
	variableName = regexp.MustCompile(`^[A-Z]+\d?(?:_[A-Z]+\d?)+$`)
	camelName    = regexp.MustCompile(`^[a-z]+\d?(?:[A-Z][a-z]{2,})*(?:[A-Z][a-z]{2,}|I[Dd]|UR[LI]|DB)$`)
	caption      = regexp.MustCompile(`^[A-Z][a-z]+(?: [A-Za-z][a-z]*)+$`)
	keysParent   = regexp.MustCompile(`(?i)secret\w*keys$|secret_?key_?(?:names|refs?|mapping)$|existing\w*secret$`)
	addressKey   = regexp.MustCompile(`(?i)(?:host|hostname|server|endpoint|address|domain|bucket|bucket_?name|region|database|db_?name)$`)
)

// isKeyName reports whether a value reads like the name of an object or of a Secret's key.
func isKeyName(value string) bool {
	return objectName.MatchString(value) || plainName.MatchString(value) || camelName.MatchString(value)
}

// listsKeys reports whether the entries under a name, such as existingSecretKeys, name the keys of a Secret.
func listsKeys(parent string) bool { return keysParent.MatchString(parent) }

// isAddress reports whether an entry of a Secret only says where something is, as other objects may too.
func isAddress(key, value string) bool {
	mayHoldLogin := strings.Contains(value, "@") || strings.Contains(value, "://")
	return addressKey.MatchString(key) && readable.MatchString(value) && !mayHoldLogin
}

var publicName = regexp.MustCompile(`^[a-z\d][a-z\d._:/@-]*$|^[A-Z_][A-Z\d_]*$`)

// identifies reports whether a field names an object, an image or a key, which stay visible whatever they equal.
func identifies(key, value string) bool {
	switch key {
	case "apiVersion", "kind":
		return true
	case "image":
		return !strings.ContainsAny(value, " \n") && !strings.Contains(value, "://")
	case "name", "namespace", "key", "repository":
		return publicName.MatchString(value) && !strings.Contains(value, "://")
	}
	isReference := strings.HasSuffix(key, "Name") && !strings.EqualFold(key, "userName") || strings.HasSuffix(key, "Namespace")
	return isReference && objectName.MatchString(value)
}
