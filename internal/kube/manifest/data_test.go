package manifest

import "testing"

func TestWhatHoldsData(t *testing.T) {
	for fields, want := range map[string]bool{
		"apiVersion: v1, kind: PersistentVolumeClaim":                                                             true,
		"apiVersion: v1, kind: ConfigMap":                                                                         false,
		"apiVersion: apps/v1, kind: StatefulSet, spec: {volumeClaimTemplates: [{}]}":                              false,
		"apiVersion: postgresql.cnpg.io/v1, kind: Cluster":                                                        true,
		"apiVersion: cluster.x-k8s.io/v1, kind: Cluster":                                                          false,
		"apiVersion: postgresql.cnpg.io/v1, kind: Database":                                                       false,
		"apiVersion: postgresql.cnpg.io/v1, kind: Database, spec: {databaseReclaimPolicy: delete}":                true,
		"apiVersion: ceph.rook.io/v1, kind: CephFilesystem":                                                       true,
		"apiVersion: ceph.rook.io/v1, kind: CephFilesystem, spec: {preserveFilesystemOnDelete: true}":             false,
		"apiVersion: kafka.strimzi.io/v1, kind: KafkaNodePool":                                                    false,
		"apiVersion: kafka.strimzi.io/v1, kind: KafkaNodePool, spec: {storage: {volumes: [{deleteClaim: true}]}}": true,
		"apiVersion: pxc.percona.com/v1, kind: PerconaXtraDBCluster":                                              true,
	} {
		objects, err := Decode([]byte("{metadata: {name: a, finalizers: [percona.com/delete-pxc-pvc]}, " + fields + "}"))
		if err != nil {
			t.Fatal(err)
		}
		if got := HoldsData(objects[0]); got != want {
			t.Errorf("%s: got %v", fields, got)
		}
	}
}
