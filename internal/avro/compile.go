package avro

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/twmb/avro"
	"github.com/twmb/franz-go/pkg/sr"

	"bucketsink/internal/schema/literal"
)

// maxReferences bounds the requests for one schema.
const maxReferences = 1000

// node is a schema, ready for decoding. The nodes of a recursive schema form a cycle.
type node struct {
	kind    string // Avro's name of the type, or "union"
	logical string // its logical type, where that fits the kind

	fields   []field  // of a record
	element  *node    // of an array or map
	branches []*node  // of a union
	symbols  []string // of an enum
	size     int      // of a fixed

	precision, scale int // of a decimal
}

type field struct {
	name  string
	label []byte // "name":
	node  *node
}

// compile fetches what a schema refers to, and links it all.
func (r *Registry) compile(ctx context.Context, stored sr.Schema) (*node, error) {
	if stored.Type != sr.TypeAvro {
		return nil, &BadRecord{Reason: "the schema in the registry is not Avro but " + stored.Type.String()}
	}
	c := compiler{registry: r, fetched: map[sr.SchemaReference]bool{}, named: map[string]*node{}}
	return c.compile(ctx, stored)
}

type compiler struct {
	registry *Registry
	parser   avro.SchemaCache
	fetched  map[sr.SchemaReference]bool
	named    map[string]*node // by full name
}

func (c *compiler) compile(ctx context.Context, stored sr.Schema) (*node, error) {
	if stored.Schema == "" {
		return nil, c.registry.outage("get a schema", errors.New("the reply holds none: check input.schema_registry"))
	}
	for _, reference := range stored.References {
		if err := c.follow(ctx, reference); err != nil {
			return nil, err
		}
	}
	parsed, err := c.parse(stored.Schema)
	if err != nil {
		return nil, &BadRecord{Reason: "the schema in the registry is not valid Avro"}
	}
	return c.link(parsed.Root(), ""), nil
}

// parse is as lenient as the registries are, which hold schemas with odd names and wrong defaults.
// Java decodes their records, since neither has any effect on the data.
func (c *compiler) parse(text string) (*avro.Schema, error) {
	var tree any
	if err := json.Unmarshal([]byte(text), &tree); err != nil {
		return nil, err
	}
	dropUnused(tree)
	lean, err := json.Marshal(tree)
	if err != nil {
		return nil, err
	}
	return c.parser.Parse(string(lean), avro.WithLaxNames(nil))
}

func dropUnused(tree any) {
	switch tree := tree.(type) {
	case []any:
		for _, element := range tree {
			dropUnused(element)
		}
	case map[string]any:
		delete(tree, "default")
		delete(tree, "aliases")
		precision, _ := tree["precision"].(float64)
		scale, _ := tree["scale"].(float64)
		if tree["logicalType"] == "decimal" && (precision < 1 || scale < 0 || scale > precision) {
			delete(tree, "logicalType") // the specification says to ignore one that is not valid
		}
		for _, attribute := range tree {
			dropUnused(attribute)
		}
	}
}

// follow takes even a missing reference for an outage: the registry keeps what a schema refers to.
func (c *compiler) follow(ctx context.Context, reference sr.SchemaReference) error {
	reference.Name = "" // one subject may be referred to under several
	if c.fetched[reference] {
		return nil
	}
	if c.fetched[reference] = true; len(c.fetched) > maxReferences {
		return &BadRecord{Reason: fmt.Sprintf("the schema in the registry refers to more than %d others", maxReferences)}
	}
	stored, err := c.registry.client.SchemaByVersion(ctx, reference.Subject, reference.Version)
	if err != nil {
		return c.registry.outage(fmt.Sprintf("get version %d of subject %q", reference.Version, reference.Subject), err)
	}
	_, err = c.compile(ctx, stored.Schema)
	return err
}

// link may rely on what the parser has checked, such as that every name is defined before its use.
func (c *compiler) link(s *avro.SchemaNode, namespace string) *node {
	n := &node{kind: s.Type, logical: logicalType(s), size: s.Size, symbols: s.Symbols, precision: s.Precision, scale: s.Scale}
	switch s.Type {
	case "null", "boolean", "int", "long", "float", "double", "bytes", "string":
	case "enum", "fixed":
		c.define(s, n)
	case "record", "error":
		n.kind = "record"
		namespace = c.define(s, n)
		for i := range s.Fields {
			name := s.Fields[i].Name
			label := append(literal.AppendString(nil, name), ':')
			n.fields = append(n.fields, field{name: name, label: label, node: c.link(&s.Fields[i].Type, namespace)})
		}
	case "array":
		n.element = c.link(s.Items, namespace)
	case "map":
		n.element = c.link(s.Values, namespace)
	case "union":
		for i := range s.Branches {
			n.branches = append(n.branches, c.link(&s.Branches[i], namespace))
		}
	default:
		return cmp.Or(c.named[fullName(s.Type, namespace)], c.named[s.Type], n)
	}
	return n
}

func (c *compiler) define(s *avro.SchemaNode, n *node) (namespace string) {
	name := fullName(s.Name, s.Namespace)
	c.named[name] = n
	return name[:max(0, strings.LastIndexByte(name, '.'))]
}

func fullName(name, namespace string) string {
	if namespace == "" || strings.Contains(name, ".") {
		return strings.TrimPrefix(name, ".")
	}
	return namespace + "." + name
}

// logicalType ignores one that is unknown or on the wrong type, as Avro's specification demands.
func logicalType(s *avro.SchemaNode) string {
	var fits bool
	switch s.LogicalType {
	case "decimal":
		fits = s.Type == "bytes" || s.Type == "fixed"
	case "uuid":
		fits = s.Type == "fixed" && s.Size == 16
	case "date", "time-millis":
		fits = s.Type == "int"
	case "time-micros", "timestamp-millis", "timestamp-micros", "timestamp-nanos",
		"local-timestamp-millis", "local-timestamp-micros", "local-timestamp-nanos":
		fits = s.Type == "long"
	}
	if !fits {
		return ""
	}
	return s.LogicalType
}
