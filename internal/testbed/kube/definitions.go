package kube

import (
	"os"
	"path/filepath"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// InstallCRDs installs the definitions in the given files or folders and waits until they are served.
func (c *Cluster) InstallCRDs(paths ...string) error {
	silenceEnvtest()
	files := envtest.CRDInstallOptions{Paths: paths, ErrorIfPathMissing: true}
	if err := envtest.ReadCRDFiles(&files); err != nil {
		return err
	}
	for _, definition := range files.CRDs {
		for _, version := range definition.Spec.Versions {
			if version.Schema != nil {
				dropDescriptions(version.Schema.OpenAPIV3Schema)
			}
		}
	}
	_, err := envtest.InstallCRDs(c.Config, envtest.CRDInstallOptions{CRDs: files.CRDs, MaxTime: Patience})
	return err
}

// dropDescriptions leaves every rule in place. The prose is most of a definition, and the API server copies it many times.
func dropDescriptions(schema *apiextensionsv1.JSONSchemaProps) {
	if schema == nil {
		return
	}
	schema.Description = ""
	for name, property := range schema.Properties {
		dropDescriptions(&property)
		schema.Properties[name] = property
	}
	if schema.Items != nil {
		dropDescriptions(schema.Items.Schema)
	}
	if schema.AdditionalProperties != nil {
		dropDescriptions(schema.AdditionalProperties.Schema)
	}
}

// InstallCRDManifest is [Cluster.InstallCRDs] for YAML that is not in a file.
func (c *Cluster) InstallCRDManifest(manifest []byte) error {
	dir, err := os.MkdirTemp(c.dir, "crds-")
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, "crds.yaml"), manifest, 0o600); err != nil {
		return err
	}
	return c.InstallCRDs(dir)
}
