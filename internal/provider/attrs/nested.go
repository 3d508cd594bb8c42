package attrs

import "github.com/hashicorp/terraform-plugin-framework/resource/schema"

// NestedObject returns an object that carries its type. The framework otherwise
// builds that type anew for each value in the collection, several times a request.
func NestedObject(attributes map[string]schema.Attribute) schema.NestedAttributeObject {
	object := schema.NestedAttributeObject{Attributes: attributes}
	object.CustomType = object.Type()
	return object
}
