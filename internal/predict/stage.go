package predict

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/cluster"
	"github.com/org/diffbot/internal/manifest"
)

const admissionGroup = "admissionregistration.k8s.io"

// The kinds that admission consults when it judges other objects.
var (
	ingressClass = schema.GroupKind{Group: "networking.k8s.io", Kind: "IngressClass"}
	classKinds   = []schema.GroupKind{manifest.StorageClass, manifest.PriorityClass, manifest.RuntimeClass, ingressClass}
	limitKinds   = []schema.GroupKind{manifest.LimitRange, manifest.Quota}
	policyKinds  = []schema.GroupKind{
		{Group: admissionGroup, Kind: "ValidatingAdmissionPolicy"}, {Group: admissionGroup, Kind: "ValidatingAdmissionPolicyBinding"},
		{Group: admissionGroup, Kind: "MutatingAdmissionPolicy"}, {Group: admissionGroup, Kind: "MutatingAdmissionPolicyBinding"},
	}
)

func is(kinds ...schema.GroupKind) func(*item) bool {
	return func(it *item) bool { return slices.Contains(kinds, it.id.GroupKind) }
}

// A stage is the sandbox while one target has it.
type stage struct {
	*run
	box *box
	// subjects are the items to judge here. The run's other items are their surroundings.
	subjects []*item
	// seeded means that it is filled from the base manifests, and not from a cluster.
	seeded bool
	kinds  cluster.Kinds
	// definitions holds the CRD of each custom kind, and schemaless says which are stand-ins.
	definitions map[schema.GroupKind]*manifest.Object
	schemaless  map[schema.GroupKind]bool
	// standIns holds the namespaces that were made up.
	standIns map[string]bool
	// beforeCRDs puts the present state of some CRDs in place, just before they are judged.
	beforeCRDs func(context.Context, []*item) error
}

// perform has the box to itself, empties it, lets fill fill it, and judges the subjects.
func (s *stage) perform(ctx context.Context, fill func(context.Context) error) {
	if len(s.subjects) == 0 {
		return
	}
	s.box.Lock()
	defer s.box.Unlock()
	s.kinds, s.schemaless, s.standIns = s.box.kinds, map[schema.GroupKind]bool{}, map[string]bool{}
	s.definitions = map[schema.GroupKind]*manifest.Object{}
	var err error
	if s.box.used {
		err = s.box.Reset(ctx)
	}
	s.box.used = true
	for _, step := range []func(context.Context) error{fill, s.judgeNamespaces, s.defineHead, s.judgeFoundation, s.judgeServices, s.judgeRest, s.judgeCRDs} {
		if err == nil {
			err = step(ctx)
		}
	}
	if err != nil {
		s.fail(s.subjects, fmt.Errorf("the sandbox failed: %s", cluster.Explain(err)))
	}
	for _, it := range s.subjects {
		if i := slices.IndexFunc(it.change.Reasons, sandboxGap); i >= 0 && it.change.Action == diff.Rejected {
			s.imply(it, "The sandbox lacks something that your cluster may have: "+it.change.Reasons[i]+".")
		}
		if s.schemaless[it.id.GroupKind] && it.arrives() {
			it.note(diff.NoteSchemaUnchecked, "The sandbox has no CRD for "+it.id.GroupKind.String()+", so its fields were not validated.")
		}
	}
}

// judge has the engine judge the open subjects that pick selects.
func (s *stage) judge(ctx context.Context, pick func(*item) bool) error {
	items := filter(s.subjects, func(it *item) bool { return !it.judged && pick(it) && s.locate(it) })
	if len(items) == 0 {
		return nil
	}
	if err := s.box.Settle(ctx); err != nil {
		return err
	}
	s.compare(ctx, s.box.engine, items, s.seeded)
	return nil
}

// locate sets where an item is sent. If the sandbox does not serve it, it settles the item and reports false.
func (s *stage) locate(it *item) bool {
	gvk := it.subject().GroupVersionKind()
	var served bool
	if it.Resource, served = s.kinds.Resource(gvk); !served && it.Head == nil {
		it.Resource, served = s.kinds.Preferred(gvk.GroupKind())
	}
	missing := fmt.Sprintf("Kubernetes %s does not serve %s in %s", s.box.version, gvk.Kind, gvk.GroupVersion())
	switch {
	case served:
	case it.Head == nil || !s.redefined()[it.id.GroupKind] && (!s.seeded || it.Base != nil && it.Base.GetAPIVersion() == it.Head.GetAPIVersion()):
		s.imply(it, "The sandbox could not check it: "+missing+".")
	case offByDefault(gvk, s.box.version):
		s.imply(it, "The sandbox could not check it: "+missing+" unless that is turned on.")
	case manifest.BuiltIn(gvk.Group):
		s.reject(it, "apiVersion: "+missing)
	default:
		s.reject(it, fmt.Sprintf("apiVersion: the CRD of %s does not serve %s", gvk.Kind, gvk.Version))
	}
	return served
}

// judgeNamespaces comes first, since nothing can be created in a namespace that is not there.
func (s *stage) judgeNamespaces(ctx context.Context) error {
	for _, it := range filter(s.subjects, is(manifest.Namespace)) {
		// The manifests say that it is new, and a stand-in is no evidence that it is not.
		if s.standIns[it.id.Name] && it.Base == nil {
			if err := s.box.Remove(ctx, namespaceResource.GroupResource(), it.id.Name); err != nil {
				return err
			}
		}
	}
	if err := s.judge(ctx, is(manifest.Namespace)); err != nil {
		return err
	}
	for _, it := range s.where(is(manifest.Namespace)) {
		var err error
		if it.arrives() {
			err = s.putManifest(ctx, it.Head)
		} else if it.Base == nil && it.change.Action == diff.Rejected {
			// Its content may have faults of its own to show.
			err = s.standInNamespace(ctx, it.id.Name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// judgeFoundation judges what admission consults, and then puts it in force for the other objects.
func (s *stage) judgeFoundation(ctx context.Context) error {
	isLimit, isPolicy, isParameter := is(slices.Concat(classKinds, limitKinds)...), is(policyKinds...), s.parameterTest()
	// Next to copies of a cluster's objects, a policy from the change could print their secrets.
	consulted := func(it *item) bool { return isLimit(it) || s.seeded && (isPolicy(it) || isParameter(it)) }
	if err := s.judge(ctx, consulted); err != nil {
		return err
	}
	for _, it := range s.where(consulted) {
		// A quota only counts once a controller has filled in its status.
		if it.arrives() && it.id.GroupKind != manifest.Quota {
			if err := s.putManifest(ctx, it.Head); err != nil {
				return err
			}
		}
	}
	return nil
}

// judgeServices takes those that pin a port or an address one by one: dry runs would not see each other.
func (s *stage) judgeServices(ctx context.Context) error {
	pinning := filter(s.subjects, func(it *item) bool { return s.seeded && pins(it.Head) })
	for i, it := range pinning {
		if err := s.judge(ctx, func(other *item) bool { return other == it }); err != nil {
			return err
		}
		if it.arrives() && i < len(pinning)-1 {
			// One that has to be recreated is refused, and keeps what it holds.
			_ = s.applyForReal(ctx, it, it.Head)
		}
	}
	return nil
}

func pins(o *manifest.Object) bool {
	return o != nil && manifest.KindOf(o) == manifest.Service && len(manifest.NodePorts(o))+len(manifest.ClusterIPs(o)) > 0
}

func (s *stage) judgeRest(ctx context.Context) error {
	return s.judge(ctx, func(it *item) bool { return it.id.GroupKind != manifest.CRD })
}

// judgeCRDs comes last. Until now the server had each CRD in a form that suits the sandbox.
func (s *stage) judgeCRDs(ctx context.Context) error {
	crds := filter(s.subjects, is(manifest.CRD))
	uninstall := func() (err error) {
		for i := 0; err == nil && i < len(crds); i++ {
			err = s.box.uninstall(ctx, crds[i].id.Name)
		}
		return err
	}
	if err := uninstall(); err != nil {
		return err
	}
	if err := s.beforeCRDs(ctx, crds); err != nil {
		return err
	}
	if err := s.judge(ctx, is(manifest.CRD)); err != nil {
		return err
	}
	return uninstall()
}

// sandboxGap matches refusals that come from what the sandbox lacks.
var sandboxGap = regexp.MustCompile(`failed to configure (policy|binding)|failed to allocate IP .*(valid range|current range)|does not connect to other servers`).MatchString
