package tools

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// typeGlob returns the names of one of ripgrep's common file types, as a glob.
func typeGlob(name string) (string, error) {
	extensions := map[string]string{
		"c": "c,h", "cpp": "cpp,cc,cxx,hpp,hh,hxx,h", "cs": "cs", "csharp": "cs", "css": "css,scss", "csv": "csv", "go": "go",
		"html": "html,htm", "java": "java", "js": "js,jsx,cjs,mjs,vue", "json": "json", "kotlin": "kt,kts", "lua": "lua",
		"markdown": "md,mdx,markdown", "md": "md,mdx,markdown", "php": "php", "protobuf": "proto", "py": "py,pyi", "python": "py,pyi",
		"ruby": "rb", "rust": "rs", "scala": "scala", "sh": "sh,bash,zsh", "sql": "sql", "swift": "swift", "tf": "tf,tfvars",
		"toml": "toml", "ts": "ts,tsx,cts,mts", "typescript": "ts,tsx,cts,mts", "txt": "txt", "vue": "vue", "xml": "xml", "yaml": "yaml,yml",
	}
	list, ok := extensions[strings.ToLower(name)]
	if !ok {
		return "", fmt.Errorf("unknown type %q: use glob, or one of %s", name, strings.Join(slices.Sorted(maps.Keys(extensions)), ", "))
	}
	return "*.{" + list + "}", nil
}
