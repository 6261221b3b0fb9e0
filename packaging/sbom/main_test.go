package main

import (
	"bytes"
	"debug/buildinfo"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/CycloneDX/cyclonedx-go"

	"github.com/nodediag/nodediag/test/harness"
)

func TestEveryModuleInTheBinaryIsListedWithItsLicence(t *testing.T) {
	dir := t.TempDir()
	binary, err := harness.Build(dir)
	if err == nil {
		err = write(binary, "v1.2.3+a", dir)
	}
	if err != nil {
		t.Fatal(err)
	}
	info, infoErr := buildinfo.ReadFile(binary)
	sbom, sbomErr := os.ReadFile(filepath.Join(dir, sbomFile))
	notices, noticesErr := os.ReadFile(filepath.Join(dir, noticesFile))
	var bom cyclonedx.BOM
	if err := errors.Join(infoErr, sbomErr, noticesErr, json.Unmarshal(sbom, &bom)); err != nil {
		t.Fatal(err)
	}
	if got := bom.Metadata.Component.PackageURL; got != "pkg:golang/github.com/nodediag/nodediag@v1.2.3%2Ba" || len(*bom.Components) != len(info.Deps)+1 {
		t.Errorf("%s has %d components, for %d modules", got, len(*bom.Components), len(info.Deps))
	}
	for _, module := range info.Deps {
		if !bytes.Contains(notices, []byte("\n==== "+module.Path+" "+module.Version+": ")) {
			t.Errorf("there is no notice for %s", module.Path)
		}
	}
	for _, text := range []string{"==== Go go1.", "Apache License", ": NOTICE\n"} {
		if !bytes.Contains(notices, []byte(text)) {
			t.Errorf("the notices lack %q", text)
		}
	}
}
