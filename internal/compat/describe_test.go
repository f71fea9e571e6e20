package compat

import (
	"fmt"
	"go/types"
	"maps"
	"slices"
	"strings"
)

// api describes the exported API of a module's packages.
//
// A type is called what an outside program calls it, wherever it is declared, so one that moves
// behind an alias reads the same. A type without an exported name is called after the first place
// that shows it, as in {review.Hearing.Role}.
type api struct {
	module   string
	released Description // if set, all else is skipped, so that an addition can't rename a type
	found    Description
	names    map[*types.TypeName]string
	queue    []*types.Named // named, but not yet described
}

func describeAPI(module string, packages []*types.Package, released Description) Description {
	a := &api{module: module, released: released, found: Description{}, names: map[*types.TypeName]string{}}
	var rest []types.Object
	for _, pkg := range packages {
		for _, name := range pkg.Scope().Names() {
			object := pkg.Scope().Lookup(name)
			if object.Exported() && a.wants(a.exportedName(object)) && !a.namesType(object) {
				rest = append(rest, object)
			}
		}
	}
	for _, object := range rest {
		a.describeObject(object)
	}
	for i := 0; i < len(a.queue); i++ { // it grows meanwhile
		a.describeType(a.queue[i])
	}
	return a.found
}

func (a *api) wants(name string) bool { return a.released == nil || a.released[name] != "" }

func (a *api) owns(object types.Object) bool {
	return object.Pkg() != nil && strings.HasPrefix(object.Pkg().Path(), a.module+"/")
}

func (a *api) exportedName(object types.Object) string {
	return strings.TrimPrefix(object.Pkg().Path(), a.module+"/") + "." + object.Name()
}

// namesType gives a type of the module the object's name, if the object is its first exported name.
func (a *api) namesType(object types.Object) bool {
	_, isType := object.(*types.TypeName)
	named, isNamed := types.Unalias(object.Type()).(*types.Named)
	if !isType || !isNamed || !a.owns(named.Obj()) || named.TypeArgs() != nil || a.names[named.Obj()] != "" {
		return false
	}
	a.names[named.Obj()] = a.exportedName(object)
	a.queue = append(a.queue, named)
	return true
}

// add describes a name as the spelling of its type, between two texts.
func (a *api) add(name, before string, t types.Type, after string) {
	if a.wants(name) {
		a.found[name] = strings.TrimSpace(before + " " + (&spelling{api: a, place: name}).of(t) + " " + after)
	}
}

func (a *api) describeObject(object types.Object) {
	name := a.exportedName(object)
	switch object := object.(type) {
	case *types.Const:
		a.add(name, "const", object.Type(), "= "+object.Val().ExactString())
	case *types.Var:
		a.add(name, "var", object.Type(), "")
	case *types.TypeName:
		a.add(name, "alias of", object.Type(), "")
	default:
		a.add(name, "", object.Type(), "")
	}
}

func (a *api) describeType(named *types.Named) {
	name := a.names[named.Obj()]
	kind := "type" + (&spelling{api: a, place: name}).typeParams(named.TypeParams())
	switch underlying := named.Underlying().(type) {
	case *types.Struct:
		a.found[name] = kind + " struct"
		a.describeFields(name, underlying)
		if types.Comparable(named) {
			a.found[name+" =="] = "comparable"
		}
	case *types.Interface: // one more method would break every implementation
		var methods []string
		for method := range underlying.Methods() {
			methods = append(methods, method.Name())
		}
		a.found[name] = kind + " interface { " + strings.Join(methods, ", ") + " }"
	default:
		a.add(name, kind, underlying, "")
	}
	onValue := types.NewMethodSet(named)
	for method := range onValue.Methods() {
		a.describeMethod(name, "method", method.Obj())
	}
	for method := range types.NewMethodSet(types.NewPointer(named)).Methods() {
		if onValue.Lookup(method.Obj().Pkg(), method.Obj().Name()) == nil {
			a.describeMethod(name, "pointer method", method.Obj())
		}
	}
}

func (a *api) describeMethod(owner, kind string, method types.Object) {
	if method.Exported() {
		a.add(owner+"."+method.Name(), kind, method.Type(), "")
	}
}

func (a *api) describeFields(owner string, fields *types.Struct) {
	for i := range fields.NumFields() {
		field := fields.Field(i)
		switch {
		case field.Exported() && field.Embedded():
			a.add(owner+"."+field.Name(), "embedded", field.Type(), fields.Tag(i))
		case field.Exported():
			a.add(owner+"."+field.Name(), "field", field.Type(), fields.Tag(i))
		case field.Embedded(): // its fields are promoted
			inner := field.Type().Underlying()
			if pointer, ok := inner.(*types.Pointer); ok {
				inner = pointer.Elem().Underlying()
			}
			if promoted, ok := inner.(*types.Struct); ok {
				a.describeFields(owner, promoted)
			}
		}
	}
}

// spelling writes the type of one field, function or the like, without the names of parameters.
type spelling struct {
	*api
	place string
}

func (s *spelling) of(t types.Type) string {
	switch t := t.(type) {
	case *types.Alias:
		// A newer Go may move one of its own types behind an alias, so those keep their names.
		if t.Obj().Pkg() != nil && !s.owns(t.Obj()) {
			return t.String()
		}
		return s.of(t.Rhs())
	case *types.Named:
		if t.TypeArgs() == nil {
			return s.named(t)
		}
		return s.named(t.Origin()) + "[" + s.list(t.TypeArgs().Len(), t.TypeArgs().At) + "]"
	case *types.Pointer:
		return "*" + s.of(t.Elem())
	case *types.Slice:
		return "[]" + s.of(t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), s.of(t.Elem()))
	case *types.Map:
		return "map[" + s.of(t.Key()) + "]" + s.of(t.Elem())
	case *types.Chan:
		return []string{types.SendRecv: "chan ", types.SendOnly: "chan<- ", types.RecvOnly: "<-chan "}[t.Dir()] + s.of(t.Elem())
	case *types.Signature:
		return s.signature(t)
	case *types.Struct:
		var fields []string
		for i := range t.NumFields() {
			fields = append(fields, strings.TrimSpace(t.Field(i).Name()+" "+s.of(t.Field(i).Type())+" "+t.Tag(i)))
		}
		return "struct{" + strings.Join(fields, "; ") + "}"
	case *types.Interface:
		if !t.IsMethodSet() { // a constraint
			return t.String()
		}
		var methods []string
		for method := range t.Methods() {
			methods = append(methods, method.Name()+" "+s.of(method.Type()))
		}
		return "interface{" + strings.Join(methods, "; ") + "}"
	}
	return t.String()
}

func (s *spelling) named(t *types.Named) string {
	if !s.owns(t.Obj()) {
		name, _, _ := strings.Cut(t.String(), "[")
		return name
	}
	if s.names[t.Obj()] == "" {
		name := "{" + strings.NewReplacer("{", "", "}", "").Replace(s.place) + "}"
		for slices.Contains(slices.Collect(maps.Values(s.names)), name) {
			name += "'" // another type in the same place
		}
		s.names[t.Obj()] = name
		s.queue = append(s.queue, t)
	}
	return s.names[t.Obj()]
}

func (s *spelling) signature(t *types.Signature) string {
	text := "func" + s.typeParams(t.TypeParams()) + "(" + s.tuple(t.Params())
	if t.Variadic() {
		text += "..."
	}
	if t.Results().Len() == 0 {
		return text + ")"
	}
	return text + ") (" + s.tuple(t.Results()) + ")"
}

func (s *spelling) typeParams(params *types.TypeParamList) string {
	if params.Len() == 0 {
		return ""
	}
	return "[" + s.list(params.Len(), func(i int) types.Type { return params.At(i).Constraint() }) + "]"
}

func (s *spelling) tuple(t *types.Tuple) string {
	return s.list(t.Len(), func(i int) types.Type { return t.At(i).Type() })
}

func (s *spelling) list(count int, at func(int) types.Type) string {
	parts := make([]string, count)
	for i := range parts {
		parts[i] = s.of(at(i))
	}
	return strings.Join(parts, ", ")
}
