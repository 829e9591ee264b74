package field

import "k8s.io/apimachinery/pkg/runtime"

// Fill adds to root, in place, the fields that the path selects in source and root lacks.
func (p Path) Fill(root, source map[string]any) {
	p.merge(root, source, func(own, other any) any {
		if own != nil {
			return own
		}
		return other
	})
}

// Copy sets, in place, the fields that the path selects in source to the same values in root.
func (p Path) Copy(root, source map[string]any) {
	p.merge(root, source, func(_, other any) any { return other })
}

// merge walks both values at once. It makes the maps that root lacks on the way, but adds no item to a list.
func (p Path) merge(root, source any, pick func(own, other any) any) any {
	if len(p) == 0 {
		return pick(root, runtime.DeepCopyJSONValue(source))
	}
	switch source := source.(type) {
	case map[string]any:
		parent, isMap := root.(map[string]any)
		if !isMap && root != nil {
			return root
		}
		for _, key := range p[0].keys(source) {
			value := p[1:].merge(parent[key], source[key], pick)
			if value == nil {
				continue
			}
			if parent == nil {
				parent = map[string]any{}
				root = parent
			}
			parent[key] = value
		}
	case []any:
		items, _ := root.([]any)
		for i, item := range items {
			if other := p[0].counterpart(i, item, source); other != nil && p[0].picks(i, item) {
				items[i] = p[1:].merge(item, other, pick)
			}
		}
	}
	return root
}

// counterpart finds the same item in another version of its list: by the step's conditions, its name or its index.
func (s Step) counterpart(index int, item any, others []any) any {
	fields, _ := item.(map[string]any)
	if name, named := fields["name"].(string); named && s.Where == nil {
		s = Step{Item: true, Where: []Condition{{"name", name}}}
	} else if s.Where == nil {
		s = Step{Item: true, Index: index}
	}
	for i, other := range others {
		if s.picks(i, other) {
			return other
		}
	}
	return nil
}
