package rules

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

var collectionKinds = map[reflect.Kind]yaml.Kind{reflect.Struct: yaml.MappingNode, reflect.Map: yaml.MappingNode, reflect.Slice: yaml.SequenceNode}

// check holds a node to a type. The YAML library can refuse unknown keys too,
// but names Go types in its errors and gives no line for a bad value.
func (d document) check(node *yaml.Node, want reflect.Type) error {
	if want.Kind() == reflect.Pointer {
		want = want.Elem()
	}
	kind, isCollection := collectionKinds[want.Kind()]
	switch {
	case node.Tag == "!!null":
		return nil
	case !isCollection || node.Kind == yaml.AliasNode:
		return d.checkValue(node, want)
	case node.Kind != kind:
		return d.errorAt(node, fmt.Errorf("expected %s here", describe(want)))
	}
	keys, types := fields(want)
	for i, child := range node.Content {
		if kind == yaml.MappingNode && i%2 == 0 {
			continue
		}
		var childType reflect.Type
		if want.Kind() != reflect.Struct {
			childType = want.Elem()
		} else {
			key := node.Content[i-1]
			known := slices.Index(keys, key.Value)
			switch {
			case key.Tag == "!!merge" && child.Kind == yaml.SequenceNode:
				childType = reflect.SliceOf(want)
			case key.Tag == "!!merge":
				childType = want
			case known < 0:
				return d.errorAt(key, fmt.Errorf("unknown key %q: use one of %s", key.Value, strings.Join(keys, ", ")))
			default:
				childType = types[known]
			}
		}
		if err := d.check(child, childType); err != nil {
			return err
		}
	}
	return nil
}

func (d document) checkValue(node *yaml.Node, want reflect.Type) error {
	err := node.Decode(reflect.New(want).Interface())
	if mismatch := (*yaml.TypeError)(nil); errors.As(err, &mismatch) {
		err = fmt.Errorf("expected %s here", describe(want))
	}
	if err != nil {
		return d.errorAt(node, err)
	}
	return nil
}

// fields lists a struct's YAML keys and their types. Other types have none.
func fields(structure reflect.Type) (keys []string, types []reflect.Type) {
	if structure.Kind() != reflect.Struct {
		return nil, nil
	}
	for field := range structure.Fields() {
		key, option, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		if option == "inline" {
			inlineKeys, inlineTypes := fields(field.Type)
			keys, types = append(keys, inlineKeys...), append(types, inlineTypes...)
		} else if key != "" && key != "-" {
			keys, types = append(keys, key), append(types, field.Type)
		}
	}
	return keys, types
}

func describe(want reflect.Type) string {
	switch kind := want.Kind(); {
	case want == reflect.TypeFor[time.Duration]():
		return "a duration, such as 30s or 5m,"
	case kind == reflect.Slice:
		return "a list"
	case kind == reflect.Struct || kind == reflect.Map:
		return "keys with values"
	case kind == reflect.Bool:
		return "true or false"
	case kind == reflect.Int:
		return "a whole number"
	}
	return `text (quote it if it holds ": " or begins with a bracket)`
}
