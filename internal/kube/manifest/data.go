package manifest

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// A dataKind is a kind whose deletion destroys data.
type dataKind struct {
	// loss is a sentence on what goes with the object.
	loss string
	// when, if set, selects the objects whose settings lead to that.
	when func(*Object) bool
}

const (
	ownsVolumes = "Its operator deletes its PersistentVolumeClaims with it, and so its data."
	dropsData   = "Its operator deletes the data that it stands for."
)

// dataKinds is the one list of what holds data. An operator's kind whose volumes outlive it is not among them.
var dataKinds = map[schema.GroupKind]dataKind{
	Claim:     {loss: "Its data is lost unless its volume is set to be retained."},
	Volume:    {loss: "Deleting it cuts its PersistentVolumeClaim off from the data, and can destroy it."},
	CRD:       {loss: "Deleting a CRD deletes every object of its kind, in all namespaces."},
	Namespace: {loss: "Deleting a namespace deletes everything in it."},

	{Group: "apps", Kind: "StatefulSet"}: {"Its retention policy deletes its PersistentVolumeClaims with it.", deletesClaims},

	{Group: "acid.zalan.do", Kind: "postgresql"}:                          {loss: ownsVolumes},
	{Group: "cassandra.datastax.com", Kind: "CassandraDatacenter"}:        {loss: ownsVolumes},
	{Group: "cdi.kubevirt.io", Kind: "DataVolume"}:                        {loss: ownsVolumes},
	{Group: "clickhouse.altinity.com", Kind: "ClickHouseInstallation"}:    {ownsVolumes, unlessSpec("defaults.storageManagement.reclaimPolicy", "Retain")},
	{Group: "elasticsearch.k8s.elastic.co", Kind: "Elasticsearch"}:        {ownsVolumes, unlessSpec("volumeClaimDeletePolicy", "DeleteOnScaledownOnly")},
	{Group: "k8ssandra.io", Kind: "K8ssandraCluster"}:                     {loss: ownsVolumes},
	{Group: "kafka.strimzi.io", Kind: "Kafka"}:                            {ownsVolumes, deletesKafkaClaims("kafka", "storage")},
	{Group: "kafka.strimzi.io", Kind: "KafkaNodePool"}:                    {ownsVolumes, deletesKafkaClaims("storage")},
	{Group: "moco.cybozu.com", Kind: "MySQLCluster"}:                      {loss: ownsVolumes},
	{Group: "pgv2.percona.com", Kind: "PerconaPGCluster"}:                 {ownsVolumes, hasClaimFinalizer},
	{Group: "postgres-operator.crunchydata.com", Kind: "PostgresCluster"}: {loss: ownsVolumes},
	{Group: "postgresql.cnpg.io", Kind: "Cluster"}:                        {loss: ownsVolumes},
	{Group: "psmdb.percona.com", Kind: "PerconaServerMongoDB"}:            {ownsVolumes, hasClaimFinalizer},
	{Group: "pxc.percona.com", Kind: "PerconaXtraDBCluster"}:              {ownsVolumes, hasClaimFinalizer},
	{Group: "rabbitmq.com", Kind: "RabbitmqCluster"}:                      {loss: ownsVolumes},

	{Group: "ceph.rook.io", Kind: "CephBlockPool"}:             {loss: dropsData},
	{Group: "ceph.rook.io", Kind: "CephCluster"}:               {loss: "Every volume and bucket that it serves is cut off from its data."},
	{Group: "ceph.rook.io", Kind: "CephFilesystem"}:            {dropsData, unlessSpec("preserveFilesystemOnDelete", true)},
	{Group: "ceph.rook.io", Kind: "CephObjectStore"}:           {dropsData, unlessSpec("preservePoolsOnDelete", true)},
	{Group: "k8s.mariadb.com", Kind: "Database"}:               {dropsData, unlessSpec("cleanupPolicy", "Skip")},
	{Group: "kafka.strimzi.io", Kind: "KafkaTopic"}:            {loss: dropsData},
	{Group: "longhorn.io", Kind: "Volume"}:                     {loss: dropsData},
	{Group: "objectbucket.io", Kind: "ObjectBucketClaim"}:      {loss: "Its bucket is deleted unless its class is set to retain it."},
	{Group: "postgresql.cnpg.io", Kind: "Database"}:            {dropsData, ifSpec("databaseReclaimPolicy", "delete")},
	{Group: "snapshot.storage.k8s.io", Kind: "VolumeSnapshot"}: {loss: "The snapshot is deleted unless its class is set to retain it."},
}

// DataLoss returns a sentence on the data that deleting an object destroys, or "" if it holds none.
func DataLoss(o *Object) string {
	kind := dataKinds[KindOf(o)]
	if kind.when != nil && !kind.when(o) {
		return ""
	}
	return kind.loss
}

// HoldsData reports whether deleting an object destroys data.
func HoldsData(o *Object) bool { return DataLoss(o) != "" }

// HasClaimTemplates reports whether an object is a StatefulSet that makes claims, which are named after it.
func HasClaimTemplates(o *Object) bool {
	return KindOf(o).Group == "apps" && len(Maps(o.Object, "spec", "volumeClaimTemplates")) > 0
}

// IsRetainedVolume reports whether an object is a volume whose data outlives it and its claim. It may be nil.
func IsRetainedVolume(o *Object) bool {
	return o != nil && KindOf(o) == Volume && String(o.Object, "spec", "persistentVolumeReclaimPolicy") == "Retain"
}

func deletesClaims(set *Object) bool {
	return HasClaimTemplates(set) && String(set.Object, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted") == "Delete"
}

// ifSpec selects the objects that have a value at a dotted path below their spec.
func ifSpec[T string | bool](path string, want T) func(*Object) bool {
	return func(o *Object) bool {
		value, isSet := Field(Map(o.Object, "spec"), strings.Split(path, ".")...).(T)
		return isSet && value == want
	}
}

func unlessSpec[T string | bool](path string, spares T) func(*Object) bool {
	return func(o *Object) bool { return !ifSpec(path, spares)(o) }
}

// hasClaimFinalizer looks for the finalizer by which Percona's operators are told to delete claims.
func hasClaimFinalizer(o *Object) bool {
	return slices.ContainsFunc(o.GetFinalizers(), func(name string) bool {
		return strings.Contains(name, "delete-") && strings.HasSuffix(name, "-pvc")
	})
}

func deletesKafkaClaims(path ...string) func(*Object) bool {
	return func(o *Object) bool {
		storage := Map(Map(o.Object, "spec"), path...)
		return slices.ContainsFunc(append(Maps(storage, "volumes"), storage), func(volume map[string]any) bool {
			return volume["deleteClaim"] == true
		})
	}
}
