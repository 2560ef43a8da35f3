package main

import "google.golang.org/protobuf/types/known/structpb"

// shape is a property that the official plugin and the bridge spell differently.
type shape struct {
	official, bridged string
	change            change
	// inside applies to the property's object, or to each object in its list.
	inside []shape
}

type change int

const (
	nameOnly change = iota
	// listInBridge is an object in the official plugin, and a list of one in the bridge.
	listInBridge
	// listInOfficial is the reverse.
	listInOfficial
	// bothInOfficial is a list in both, whose first item the official plugin also offers by itself.
	bothInOfficial
)

func toBridge(shapes []shape, objects ...*structpb.Struct) {
	for _, object := range objects {
		for _, s := range shapes {
			value, ok := object.GetFields()[s.official]
			if !ok {
				continue
			}
			delete(object.Fields, s.official)
			toBridge(s.inside, objectsIn(value)...)
			switch s.change {
			case nameOnly:
				object.Fields[s.bridged] = value
			case listInBridge:
				object.Fields[s.bridged] = wrap(value)
			case listInOfficial:
				object.Fields[s.bridged] = unwrap(value)
			case bothInOfficial:
			}
		}
	}
}

func toOfficial(shapes []shape, objects ...*structpb.Struct) {
	for _, object := range objects {
		for _, s := range shapes {
			value, ok := object.GetFields()[s.bridged]
			if !ok {
				continue
			}
			if s.change != bothInOfficial {
				delete(object.Fields, s.bridged)
			}
			toOfficial(s.inside, objectsIn(value)...)
			switch s.change {
			case nameOnly:
				object.Fields[s.official] = value
			case listInBridge, bothInOfficial:
				object.Fields[s.official] = unwrap(value)
			case listInOfficial:
				object.Fields[s.official] = wrap(value)
			}
		}
	}
}

func objectsIn(value *structpb.Value) []*structpb.Struct {
	objects := []*structpb.Struct{value.GetStructValue()}
	for _, item := range value.GetListValue().GetValues() {
		objects = append(objects, item.GetStructValue())
	}
	return objects
}

// wrap and unwrap pair null with the empty list, and leave unknowns as they are.
func wrap(value *structpb.Value) *structpb.Value {
	if _, null := value.Kind.(*structpb.Value_NullValue); null {
		return structpb.NewListValue(&structpb.ListValue{})
	}
	if value.GetStructValue() == nil {
		return value
	}
	return structpb.NewListValue(&structpb.ListValue{Values: []*structpb.Value{value}})
}

func unwrap(value *structpb.Value) *structpb.Value {
	list := value.GetListValue()
	switch {
	case list == nil:
		return value
	case len(list.Values) == 0:
		return structpb.NewNullValue()
	}
	return list.Values[0]
}
