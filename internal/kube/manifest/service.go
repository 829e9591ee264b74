package manifest

import "slices"

// A Slot is a place for a field, whether or not it is set.
type Slot struct {
	Parent map[string]any
	Key    string
}

// Value returns the field, or nil.
func (s Slot) Value() any { return s.Parent[s.Key] }

// NodePortFields returns the places where a Service can have a node port.
func NodePortFields(service *Object) []Slot {
	slots := []Slot{{Map(service.Object, "spec"), "healthCheckNodePort"}}
	for _, port := range Maps(service.Object, "spec", "ports") {
		slots = append(slots, Slot{port, "nodePort"})
	}
	return slots
}

// NodePorts returns the node ports that a Service names. It may be nil.
func NodePorts(service *Object) []int64 {
	if service == nil {
		return nil
	}
	var ports []int64
	for _, slot := range NodePortFields(service) {
		if port, _ := slot.Value().(int64); port != 0 {
			ports = append(ports, port)
		}
	}
	return ports
}

// ClusterIPs returns the addresses that a Service names. It may be nil.
func ClusterIPs(service *Object) []string {
	if service == nil {
		return nil
	}
	var addresses []string
	for _, key := range []string{"clusterIP", "clusterIPs"} {
		EachString(Field(service.Object, "spec", key), func(address string) {
			if address != "" && address != "None" && !slices.Contains(addresses, address) {
				addresses = append(addresses, address)
			}
		})
	}
	return addresses
}
