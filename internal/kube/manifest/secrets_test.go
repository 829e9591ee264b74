package manifest

import "testing"

func TestWhoMakesASecret(t *testing.T) {
	for text, want := range map[string]string{
		"apiVersion: external-secrets.io/v1, kind: ExternalSecret":                                       "own",
		"apiVersion: external-secrets.io/v1, kind: ExternalSecret, spec: {target: {name: a}}":            "a",
		"apiVersion: bitnami.com/v1alpha1, kind: SealedSecret":                                           "own",
		"apiVersion: cert-manager.io/v1, kind: Certificate, spec: {secretName: a}":                       "a",
		"apiVersion: onepassword.com/v1, kind: OnePasswordItem":                                          "own",
		"apiVersion: secrets.hashicorp.com/v1, kind: VaultStaticSecret, spec: {destination: {name: a}}":  "a",
		"apiVersion: secrets.hashicorp.com/v1, kind: VaultDynamicSecret, spec: {destination: {name: a}}": "a",
		"apiVersion: v1, kind: Secret":                                                                   "",
	} {
		objects, err := Decode([]byte("---\n{metadata: {name: own}, " + text + "}"))
		if err != nil {
			t.Fatal(err)
		}
		got, may := MadeSecret(objects[0]), MayMake(KindOf(objects[0]), Secret)
		if got != want || may != (want != "") {
			t.Errorf("%s: got %q and %t, want %q", text, got, may, want)
		}
	}
}
