package check_test

import "testing"

func TestHostNames(t *testing.T) {
	const (
		old     = "-Service db spec: {ports: [{port: 5432}]}"
		renamed = "+Service postgres spec: {ports: [{port: 5432}]}"
	)
	uses := func(name, value string) string { return " " + web("env: [{name: "+name+", value: '"+value+"'}]", "") }
	scenarios := map[string]scenario{
		"deleted":   change(old, uses("URL", "db.shop.svc")).gives("broken-reference web: It uses the host name of Service db, which this change deletes."),
		"host key":  change(old, renamed, uses("PGHOST", "db")).gives("broken-reference web"),
		"ConfigMap": change(old, renamed, ` ConfigMap settings data: {a.ini: "a=1\nhost=db\n"}`).gives("broken-reference settings"),
		"Secret":    change(old, renamed, " Secret login stringData: {url: 'postgres://a:b@db/shop'}").gives("broken-reference login"),

		"quiet: comment":           change(old, renamed, ` ConfigMap settings data: {a.ini: "a=1\n# was db.shop.svc\n"}`),
		"quiet: no proxy":          change(old, renamed, uses("NO_PROXY", "db.shop.svc")),
		"quiet: operator makes it": change(old, "+Database db", uses("URL", "db.shop.svc")),
	}
	for _, address := range []string{"db:5432", "tcp://db", "db.shop:5432", "db.shop.svc.cluster.local.", "db-0.db.shop.svc", "db.shop.svc.${DOMAIN}"} {
		scenarios[address] = change(old, renamed, uses("URL", address)).
			gives("broken-reference web: It uses the host name of Service db, which this change renames. Use postgres.shop.svc instead.")
	}
	for _, other := range []string{
		"db", "db:16", "db.shop", "my-db.shop.svc", "db.other.svc", "https://db.shop.example.com", "postgres://db:secret@postgres/db",
		"db.shop.svc.clusterset.local", "${PREFIX}db.shop.svc", "db.shop.svc,postgres.shop.svc",
	} {
		scenarios["quiet: "+other] = change(old, renamed, uses("URL", other))
	}
	play(t, scenarios)
}
