# The built-in kinds that have an immutable field, with edits to it, to others, and invalid ones.
- object: &workload
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: subject}
    spec:
      selector: {matchLabels: {app: a}}
      template: &template
        metadata: {labels: {app: a}}
        spec: {containers: [{name: c, image: "app:1"}]}
  edits: &workloadEdits
  - {spec.selector.matchLabels.app: b, spec.template.metadata.labels.app: b}
  - {"spec.template.spec.containers[0].image": "app:2"}
  - {spec.minReadySeconds: -1}
  - {"spec.template.spec.containers[0].imagePullPolicy": IfNotPresent}
- {object: {<<: *workload, kind: DaemonSet}, edits: *workloadEdits}
- {object: {<<: *workload, kind: ReplicaSet}, edits: *workloadEdits}
- object: {<<: *workload, kind: StatefulSet}
  edits:
  - {spec.serviceName: other}
  - {spec.replicas: 3}
  - {spec.volumeClaimTemplates: [{metadata: {name: d}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}
  - {spec.podManagementPolicy: Sideways}
- object: {apiVersion: apps/v1, kind: ControllerRevision, metadata: {name: subject}, revision: 1, data: {a: 1}}
  edits: [{data.a: 2}, {revision: 2}, {revision: -1}]
- object:
    {apiVersion: batch/v1, kind: Job, metadata: {name: subject},
     spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: "app:1"}]}}}}
  edits: [{"spec.template.spec.containers[0].command": [run]}, {spec.parallelism: 2, spec.completions: 2}, {spec.activeDeadlineSeconds: 60}, {spec.backoffLimit: -1}]
- object: {apiVersion: v1, kind: Pod, metadata: {name: subject}, spec: {containers: [{name: c, image: "app:1"}]}}
  edits: [{"spec.containers[0].image": "app:2"}, {"spec.containers[0].args": [x]}, {spec.restartPolicy: Seldom}]
- object: {apiVersion: v1, kind: Service, metadata: {name: subject}, spec: {clusterIP: 10.2.0.1, ports: [{port: 80}]}}
  edits: [{spec.clusterIP: 10.2.0.2}, {spec.clusterIP: None}, {spec.type: NodePort}, {"spec.ports[0].targetPort": 8080}, {spec.sessionAffinity: Some}]
- object: {apiVersion: v1, kind: ConfigMap, metadata: {name: subject}, immutable: true, data: {a: one}}
  edits: [{data.a: two}, {immutable: false}, {metadata.labels: {a: b}}, {metadata.labels: {a: "not valid"}}]
- object: {apiVersion: v1, kind: Secret, metadata: {name: subject}, data: {a: b25l}}
  edits: [{type: example.com/other}, {data.a: dHdv}, {type: kubernetes.io/tls}]
- object: {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: subject}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}}
  edits: [{spec.accessModes: [ReadWriteMany]}, {spec.resources.requests.storage: 3Gi}, {spec.volumeName: disk}, {spec.volumeMode: Tape}]
- object: {apiVersion: v1, kind: PersistentVolume, metadata: {name: subject}, spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /a}}}
  edits: [{spec.hostPath.path: /b}, {spec.capacity.storage: 2Gi}, {spec.volumeMode: Block}, {spec.accessModes: [Sometimes]}]
- object: {apiVersion: v1, kind: ResourceQuota, metadata: {name: subject}, spec: {hard: {pods: "1"}}}
  edits: [{spec.scopes: [BestEffort]}, {spec.hard.pods: "2"}, {spec.hard.pods: "-1"}]
- object: {apiVersion: v1, kind: Node, metadata: {name: subject}, spec: {providerID: "a://1"}}
  edits: [{spec.providerID: "a://2"}, {spec.unschedulable: true}, {spec.podCIDR: nonsense}]
- object: {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: subject}, provisioner: example.com/a, parameters: {a: b}}
  edits: [{parameters.a: c}, {provisioner: example.com/b}, {allowVolumeExpansion: true}, {reclaimPolicy: Shred}]
- object: {apiVersion: storage.k8s.io/v1, kind: VolumeAttributesClass, metadata: {name: subject}, driverName: example.com, parameters: {a: b}}
  edits: [{parameters.a: c}, {metadata.labels: {a: b}}, {driverName: "not valid"}]
- object: {apiVersion: storage.k8s.io/v1, kind: CSIDriver, metadata: {name: subject}, spec: {attachRequired: true}}
  edits: [{spec.attachRequired: false}, {spec.requiresRepublish: true}, {spec.fsGroupPolicy: Often}]
- object: {apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: subject}, spec: {drivers: [{name: example.com, nodeID: a}]}}
  edits: [{"spec.drivers[0].nodeID": b}, {metadata.labels: {a: b}}]
- object: {apiVersion: storage.k8s.io/v1, kind: CSIStorageCapacity, metadata: {name: subject}, storageClassName: a}
  edits: [{storageClassName: b}, {capacity: 1Gi}, {capacity: -1Gi}]
- object: {apiVersion: storage.k8s.io/v1, kind: VolumeAttachment, metadata: {name: subject}, spec: {attacher: example.com, nodeName: a, source: {persistentVolumeName: a}}}
  edits: [{spec.nodeName: b}, {metadata.labels: {a: b}}]
- object: &binding
    apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: {name: subject}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
  edits: &bindingEdits [{roleRef.name: edit}, {subjects: [{kind: User, name: a}]}, {subjects: [{kind: Robot, name: a}]}]
- {object: {<<: *binding, kind: ClusterRoleBinding}, edits: *bindingEdits}
- object: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: subject}, value: 1, globalDefault: true}
  edits: [{value: 2}, {preemptionPolicy: Never}, {description: new}, {value: 2000000001}]
- object: {apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: subject}, handler: a}
  edits: [{handler: b}, {overhead: {podFixed: {cpu: 10m}}}, {handler: "not valid"}]
- object: {apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: subject}, spec: {controller: example.com/a}}
  edits: [{spec.controller: example.com/b}, {spec.parameters: {kind: A, name: a}}, {spec.controller: bare}]
- object: {apiVersion: networking.k8s.io/v1, kind: ServiceCIDR, metadata: {name: subject}, spec: {cidrs: ["fd01::/112"]}}
  edits: [{spec.cidrs: ["fd02::/112"]}, {spec.cidrs: [nonsense]}]
- object: {apiVersion: networking.k8s.io/v1, kind: IPAddress, metadata: {name: 10.3.0.1}, spec: {parentRef: {resource: gateways, name: a}}}
  edits: [{spec.parentRef.name: b}, {metadata.labels: {a: b}}]
- object: {apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: subject}, addressType: IPv4}
  edits: [{addressType: IPv6}, {endpoints: [{addresses: [10.0.0.1]}]}, {addressType: IPv5}]
- object: {apiVersion: events.k8s.io/v1, kind: Event, metadata: {name: subject}, eventTime: "2020-01-01T00:00:00.000000Z", type: Normal, reason: A, action: A, reportingController: example.com/a, reportingInstance: a, regarding: {namespace: default}}
  edits: [{reason: B}, {metadata.labels: {a: b}}]
- object: {apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {name: subject}, spec: {devices: {requests: [{name: a, exactly: {deviceClassName: a}}]}}}
  edits: [{"spec.devices.requests[0].exactly.deviceClassName": b}, {metadata.labels: {a: b}}]
- object: {apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, metadata: {name: subject}, spec: {spec: {devices: {requests: [{name: a, exactly: {deviceClassName: a}}]}}}}
  edits: [{"spec.spec.devices.requests[0].exactly.deviceClassName": b}, {metadata.labels: {a: b}}]
- object: {apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {name: subject}, spec: {driver: a.example.com, allNodes: true, pool: {name: a, generation: 1, resourceSliceCount: 1}}}
  edits: [{spec.driver: b.example.com}, {spec.pool.resourceSliceCount: 2}, {spec.pool.resourceSliceCount: -1}]
- object:
    {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: oracles.example.com},
     spec: {group: example.com, scope: Namespaced, names: {kind: Oracle, plural: oracles},
            versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}
  edits: [{spec.scope: Cluster}, {spec.names.shortNames: [or]}, {spec.scope: Global}]
