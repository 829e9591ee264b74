package helm

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"time"
)

// constants replaces the template functions whose results differ from run to run. No result depends
// on an earlier call, so a new call in a new version of a chart changes no other field.
type constants struct {
	// variant is 0 or 1. The two give different results for every function.
	variant int
	// nextDay is as in [run].
	nextDay bool
	// redraws is as in [run].
	redraws bool
	// drew means that a template asked for random text or a random number, and called that it asked for anything else.
	drew, called bool
}

// certificate has the fields of sprig's private type.
type certificate struct{ Cert, Key string }

// ConstantFunctions returns what replaces those of sprig's functions whose results differ from run to run.
func ConstantFunctions() template.FuncMap { return new(constants).functions() }

func (c *constants) functions() template.FuncMap {
	letters := func(count int) string { return c.repeat(count, "x", "y") }
	digits := func(count int) string { return c.repeat(count, "1", "2") }
	date := func(layout string, when any) string { return c.format(layout, when, "UTC") }
	functions := template.FuncMap{
		"randAlphaNum": letters,
		"randAlpha":    letters,
		"randAscii":    letters,
		"randNumeric":  digits,
		"randBytes":    func(count int) string { return base64.StdEncoding.EncodeToString([]byte(letters(count))) },
		"randInt":      func(low, high int) int { return min(low+c.draw(), high-1) },
		"uuidv4": func() string {
			return digits(8) + "-" + digits(4) + "-4" + digits(3) + "-8" + digits(3) + "-" + digits(12)
		},
		"shuffle": c.shuffle,

		"now":            c.now,
		"ago":            func(any) string { return strconv.Itoa(1+c.pick()) + "s" },
		"date":           date,
		"dateInZone":     c.format,
		"date_in_zone":   c.format,
		"htmlDate":       func(when any) string { return date(time.DateOnly, when) },
		"htmlDateInZone": func(when any, zone string) string { return c.format(time.DateOnly, when, zone) },

		"bcrypt":     c.bcrypt,
		"htpasswd":   func(user, password string) string { return user + ":" + c.bcrypt(password) },
		"encryptAES": func(key, text string) string { return c.digest(key + text) },

		"genPrivateKey":   func(string) string { return c.certificate().Key },
		"buildCustomCert": buildCustomCert,

		"keys":   sortedKeys,
		"values": sortedValues,
	}
	for _, name := range []string{"genCA", "genSelfSignedCert", "genSignedCert"} {
		functions[name] = func(...any) certificate { return c.certificate() }
		functions[name+"WithKey"] = functions[name]
	}
	return functions
}

func (c *constants) pick() int {
	c.called = true
	return c.variant
}

func (c *constants) draw() int {
	c.drew = true
	if c.redraws {
		return 1
	}
	return c.variant
}

func (c *constants) repeat(count int, choices ...string) string {
	return strings.Repeat(choices[c.draw()], max(count, 0))
}

func (c *constants) shuffle(text string) string {
	runes := []rune(text)
	if c.draw() == 1 {
		slices.Reverse(runes)
	}
	return string(runes)
}

func (c *constants) now() time.Time {
	n := 1 + c.pick()
	if c.nextDay {
		return time.Date(2001, time.January, n, n, n, n, n, time.UTC)
	}
	return time.Date(2000+n, time.Month(n), n, n, n, n, n, time.UTC)
}

// format takes the present for what is no time, as sprig does.
func (c *constants) format(layout string, when any, zone string) string {
	var moment time.Time
	switch when := when.(type) {
	case time.Time:
		moment = when
	case int64:
		moment = time.Unix(when, 0)
	case int:
		moment = time.Unix(int64(when), 0)
	default:
		moment = c.now()
	}
	location, err := time.LoadLocation(zone)
	if err != nil || location == time.Local {
		location = time.UTC
	}
	return moment.In(location).Format(layout)
}

// digest depends on its input, so that a new password is still a change.
func (c *constants) digest(text string) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, c.pick(), text)))
}

func (c *constants) bcrypt(password string) string { return "$2a$10$" + c.digest(password)[:53] }

// certificate is a valid one, since the server parses a caBundle. Ed25519 signs without randomness.
func (c *constants) certificate() certificate {
	key := ed25519.NewKeyFromSeed(bytes.Repeat([]byte{byte(c.pick())}, ed25519.SeedSize))
	subject := &x509.Certificate{
		SerialNumber:          big.NewInt(1),
		Subject:               pkix.Name{CommonName: "placeholder"},
		NotBefore:             c.now(),
		NotAfter:              c.now().AddDate(100, 0, 0),
		IsCA:                  true,
		BasicConstraintsValid: true,
	}
	// Neither call can fail on these inputs.
	signed, _ := x509.CreateCertificate(nil, subject, subject, key.Public(), key)
	private, _ := x509.MarshalPKCS8PrivateKey(key)
	return certificate{
		Cert: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})),
		Key:  string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})),
	}
}

func buildCustomCert(encodedCert, encodedKey string) (certificate, error) {
	cert, certErr := base64.StdEncoding.DecodeString(encodedCert)
	key, keyErr := base64.StdEncoding.DecodeString(encodedKey)
	return certificate{string(cert), string(key)}, errors.Join(certErr, keyErr)
}

func sortedKeys(dicts ...map[string]any) []string {
	keys := []string{}
	for _, dict := range dicts {
		keys = append(keys, slices.Sorted(maps.Keys(dict))...)
	}
	return keys
}

func sortedValues(dict map[string]any) []any {
	values := []any{}
	for _, key := range sortedKeys(dict) {
		values = append(values, dict[key])
	}
	return values
}
