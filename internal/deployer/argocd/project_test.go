package argocd

import "testing"

func teamProject(spec string) string {
	return "---\n{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: team, namespace: argocd}, spec: {" + spec + "}}\n"
}

// registered takes a type such as "v1 Secret", and the fields beside its metadata.
func registered(version, kind, secretType, fields string) string {
	return "---\n{apiVersion: " + version + ", kind: " + kind + ", metadata: {name: r, labels: {" +
		secretTypeLabel + ": " + secretType + "}}, " + fields + "}\n"
}

func TestTheDefaultProjectKeepsTheListsThatItsManifestLeavesOut(t *testing.T) {
	for _, c := range []struct{ spec, err, reject string }{
		{"", "", ""},
		{"sourceRepos: []", "repository", ""},
		{"destinations: [{server: '*', namespace: blog}]", "destination", ""},
		{"clusterResourceWhitelist: []", "", "cluster-wide"},
	} {
		app := repository{objects: projectOf(c.spec)}.application(t, source+", "+local)
		says(t, c.spec, app.Error, c.err)
		says(t, c.spec, app.Sync.Policy(object(t, role, "", "")).Apply.Reject, c.reject)
	}
	says(t, "another project", repository{objects: teamProject("")}.application(t, "project: team, "+source+", "+local).Error, "does not permit")
}

func TestAScopedRepositoryWidensItsProject(t *testing.T) {
	const url, refused = "url: 'https://git.test/fleet.git'", "does not permit the repository"
	plain := func(data string) string { return registered("v1", "Secret", "repository", "stringData: {"+data+"}") }
	external := func(spec string) string {
		return registered("external-secrets.io/v1", "ExternalSecret", "repository", "spec: {"+spec+"}")
	}
	sealed := func(keys string) string {
		return registered("bitnami.com/v1alpha1", "SealedSecret", "repository", "spec: {encryptedData: {"+keys+"}}")
	}
	for _, c := range []struct{ objects, want string }{
		{plain(url + ", project: team"), ""},
		{plain(url + ", project: other"), refused},
		{plain(url), refused},
		{plain("url: 'https://git.test/other', project: team"), refused},
		{plain("url: 'ENC[AES256_GCM,data:a]', project: team"), ""},
		{plain(url + ", project: 'ENC[AES256_GCM,data:a]'"), ""},
		{registered("v1", "Secret", "repo-creds", "stringData: {"+url+", project: team}"), refused},
		{external("target: {template: {data: {" + url + ", project: team}}}"), ""},
		{external("dataFrom: [{extract: {key: a}}], target: {template: {data: {" + url + "}}}"), refused},
		{external("dataFrom: [{extract: {key: a}}]"), ""},
		{external("data: [{secretKey: url}]"), refused},
		{external("data: [{secretKey: url}, {secretKey: project}]"), ""},
		{sealed("url: a, project: b"), ""},
		{sealed("url: a"), refused},
	} {
		env := repository{objects: teamProject("destinations: [{server: '*', namespace: '*'}]") + c.objects}
		says(t, c.objects, env.application(t, "project: team, "+source+", "+local).Error, c.want)
	}
}

func TestAScopedClusterWidensItsProject(t *testing.T) {
	const only = ", permitOnlyProjectScopedClusters: true, destinations: [{server: '*', namespace: '*'}]"
	for _, c := range []struct{ project, secret, want string }{
		{"", "project: team", ""},
		{"", "project: team, namespaces: 'blog, shop'", ""},
		{"", "project: team, namespaces: blog", "destination"},
		{"", "project: other", "destination"},
		{only, "project: team", ""},
		{only, "project: other", "destination"},
	} {
		edge := registered("v1", "Secret", "cluster", "stringData: {name: edge, server: 'https://edge.test/', "+c.secret+"}")
		env := repository{objects: teamProject("sourceRepos: ['*']"+c.project) + edge}
		app := env.application(t, "project: team, "+source+", destination: {name: edge, namespace: shop}")
		says(t, c.secret+c.project, app.Error, c.want)
	}
}

func projectOf(spec string) string {
	return "---\n{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: default}, spec: {" + spec + "}}\n"
}

func TestAProjectRefusesObjects(t *testing.T) {
	const (
		shop      = "destinations: [{server: '*', namespace: 'sho*'}]"
		noKind    = ", clusterResourceWhitelist: []"
		everyKind = ", clusterResourceWhitelist: [{group: '*', kind: '*'}]"
		widget    = "example.com/v1 Widget"
	)
	for _, c := range []struct{ project, kind, namespace, want string }{
		{shop, job, "shop", ""},
		{shop, job, "billing", "namespace billing"},
		{shop + noKind, role, "", "cluster-wide ClusterRole"},
		{shop + everyKind, role, "", ""},
		{shop + everyKind + ", clusterResourceBlacklist: [{group: '*', kind: '*', name: 'a*'}]", role, "", "cluster-wide"},
		{shop + ", namespaceResourceBlacklist: [{group: batch, kind: '*'}]", job, "shop", "kind Job"},
		{shop + ", namespaceResourceWhitelist: [{group: '', kind: '*'}]", job, "shop", "kind Job"},
		{shop + noKind, widget, "billing", "namespace billing"},
		{shop, widget, "shop", ""},
		{shop + everyKind, widget, "billing", ""},
		{"destinations: [{server: '*', namespace: '*'}, {server: '*', namespace: '!kube-*'}]", job, "kube-system", "namespace kube-system"},
	} {
		app := repository{objects: projectOf("sourceRepos: ['*'], " + c.project)}.application(t, source+", "+local)
		says(t, c.project, app.Error, "")
		says(t, c.project+" for "+c.kind, app.Sync.Policy(object(t, c.kind, c.namespace, "")).Apply.Reject, c.want)
	}
}

func TestAProjectRefusesAnApplicationOnlyWhenThatIsSure(t *testing.T) {
	const anywhere = ", destinations: [{server: '*', namespace: '*'}]"
	for _, c := range []struct{ objects, destination, want string }{
		{projectOf("sourceRepos: ['HTTPS://git.test/*.git']" + anywhere), local, ""},
		{projectOf("sourceRepos: ['https://*']" + anywhere), local, "repository https://git.test/fleet"},
		{projectOf("sourceRepos: ['*', '!https://git.test/**']" + anywhere), local, "repository"},
		{projectOf("sourceRepos: ['*'], destinations: [{server: '*', namespace: blog}]"), local, `namespace "shop" of in-cluster`},
		{projectOf("sourceRepos: ['*'], destinations: [{server: 'https://a.test', namespace: '*'}]"), "destination: {name: edge}", ""},
		{
			projectOf("sourceRepos: ['*'], destinations: [{server: 'https://a.test', namespace: '*'}]") + clusterSecret("edge", ""),
			"destination: {name: edge}", "of edge",
		},
		{projectOf("") + configMap("argocd-cm", "globalProjects: '[{projectName: all}]'"), local, ""},
	} {
		says(t, c.objects, repository{objects: c.objects}.application(t, source+", "+c.destination).Error, c.want)
	}
}
