package permission

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/ferrule/ferrule/internal/fspath"
)

// maxTreeEntries bounds the search for a restricted file under a folder that a command names.
const maxTreeEntries = 50_000

// WorkingDirs returns Dirs as absolute paths, or else the process's working directory.
func (p Policy) WorkingDirs() []string {
	dirs := slices.Clone(p.Dirs)
	if len(dirs) == 0 {
		dirs = []string{"."}
	}
	for i, dir := range dirs {
		if abs, err := filepath.Abs(dir); err == nil {
			dirs[i] = abs
		}
	}
	return dirs
}

// spellings returns an absolute path as written and with its links followed.
// A tool may clean ".." away before or after the system follows links, so both readings count.
func spellings(abs string) []string {
	clean := filepath.Clean(abs)
	paths := []string{clean, fspath.Real(clean)}
	if abs != clean {
		paths = append(paths, fspath.Real(abs))
	}
	return slices.Compact(paths)
}

func fileAct(k kind, cwd, name string) act {
	return act{kind: k, target: name, paths: spellings(fspath.Join(cwd, name))}
}

// fromWorkingDir returns the path from the first working directory that holds it.
func (c *check) fromWorkingDir(name string) (rel string, ok bool) {
	for _, dir := range c.dirs {
		if rel, ok = fspath.Within(dir, name); ok {
			return rel, true
		}
		if rel, ok = fspath.Within(fspath.Real(dir), name); ok {
			return rel, true
		}
	}
	return filepath.ToSlash(name), false
}

func (c *check) inWorkingDirs(a act) bool {
	return all(a.paths, func(name string) bool {
		_, ok := c.fromWorkingDir(name)
		return ok
	})
}

// protected names the files and folders whose content other programs run or obey.
const protected = `.git .claude .ferrule .vscode .idea .husky .cargo .devcontainer .yarn .mvn .config/git .config/fish .ssh
	.bashrc .bash_profile .bash_login .bash_logout .bash_aliases .profile .zshrc .zshenv .zprofile .zlogin .zlogout
	.gitconfig .gitmodules .npmrc .yarnrc .yarnrc.yml .envrc .ripgreprc .pre-commit-config.yaml .mcp.json .claude.json`

func (c *check) writesProtected(a act) bool {
	return a.kind == write && slices.ContainsFunc(a.paths, func(name string) bool {
		rel, _ := c.fromWorkingDir(name) // a worktree may itself lie under .claude
		rel = "/" + strings.ToLower(rel) + "/"
		if rel == "/head/" { // git would take the working directory for a repository, and obey its "config"
			return true
		}
		return slices.ContainsFunc(strings.Fields(protected), func(p string) bool { return strings.Contains(rel, "/"+p+"/") })
	})
}

// removesVital reports whether the act removes the root, a top-level folder,
// home, a working directory or a parent of those.
func (c *check) removesVital(a act) bool {
	if !a.removes {
		return false
	}
	if a.unknown { // "$dir/" is the root when dir is empty
		return strings.HasSuffix(strings.TrimRight(a.target, `*"`), "/")
	}
	var vital []string
	for _, dir := range append(slices.Clip(c.dirs), homeDir()) {
		vital = append(vital, spellings(dir)...)
	}
	return slices.ContainsFunc(a.paths, func(name string) bool {
		parent := filepath.Dir(name)
		return parent == filepath.Dir(parent) || slices.ContainsFunc(vital, func(dir string) bool {
			_, holds := fspath.Within(name, dir)
			return holds
		})
	})
}

// homeDir returns the user's home, or the root if there is none.
func homeDir() string {
	if home, err := os.UserHomeDir(); err == nil {
		return home
	}
	return string(filepath.Separator)
}

// A pathPattern is the specifier of a Read or Edit rule, made ready to match.
type pathPattern struct {
	bases    []string // spellings of the folder that glob starts from; none matches every path
	glob     string
	anywhere bool // glob also applies outside the bases
	foldCase bool
}

func checkPathPattern(spec string) error {
	switch {
	case strings.HasPrefix(spec, "!"):
		return errors.New(`a rule cannot be negated with "!"`)
	case strings.HasPrefix(spec, "~") && spec != "~" && !strings.HasPrefix(spec, "~/"):
		return errors.New(`only "~/" stands for a home folder`)
	case !doublestar.ValidatePattern(spec):
		return errors.New("malformed path pattern")
	}
	return nil
}

// pathPattern prepares the rule's specifier. In doubt, a rule that restricts
// is read widely and one that allows is read narrowly.
func (r Rule) pathPattern(cwd string, restricts bool) pathPattern {
	if r.Spec == "" {
		return pathPattern{}
	}
	p := pathPattern{foldCase: restricts && (runtime.GOOS == "darwin" || runtime.GOOS == "windows")}
	base, glob, inProject := cwd, r.Spec, true
	switch {
	case strings.HasPrefix(glob, "//"):
		base, glob, inProject = filepath.VolumeName(cwd)+string(filepath.Separator), glob[2:], false
		if volume := filepath.VolumeName(glob); volume != "" {
			base, glob = volume+string(filepath.Separator), glob[len(volume):]
		}
	case strings.HasPrefix(glob, "~"):
		base, glob, inProject = homeDir(), glob[1:], false
	case strings.HasPrefix(glob, "/"):
		if r.Root != "" {
			base = fspath.Join(cwd, r.Root)
		}
	case restricts:
		p.anywhere = isName(strings.TrimSuffix(path.Clean(glob), "/**")) || strings.HasPrefix(glob, "**/")
	case isName(strings.TrimSuffix(glob, "/")):
		glob = "**/" + glob
	}
	glob = path.Clean(strings.TrimLeft(glob, "/"))

	fixed, rest := splitFixed(glob)
	full := filepath.Join(base, fixed)
	p.glob, p.bases = rest, []string{full, filepath.Join(fspath.Real(base), fixed)}
	if restricts || !inProject { // a link in the project must not widen an allow rule
		p.bases = append(p.bases, fspath.Real(full))
	}
	if p.anywhere {
		p.glob, p.bases = "**/"+glob, spellings(base)
	}
	if p.foldCase {
		p.glob = strings.ToLower(p.glob)
	}
	return p
}

func isName(glob string) bool { return !strings.Contains(glob, "/") && glob != "." && glob != ".." }

// splitFixed cuts a glob before its first segment that has a special character.
func splitFixed(glob string) (fixed, rest string) {
	special := strings.IndexAny(glob, `*?[{\`)
	if special < 0 {
		return glob, ""
	}
	cut := strings.LastIndexByte(glob[:special], '/') + 1
	return glob[:cut], glob[cut:]
}

// matches reports whether the pattern covers a clean absolute path or a folder above it.
func (p pathPattern) matches(name string) bool {
	if p.bases == nil {
		return true
	}
	if p.foldCase {
		name = strings.ToLower(name)
	}
	outside := true
	for _, base := range p.bases {
		if p.foldCase {
			base = strings.ToLower(base)
		}
		if rel, ok := fspath.Within(base, name); ok {
			if p.matchesRel(rel) {
				return true
			}
			outside = false
		}
	}
	return outside && p.anywhere && p.matchesRel(strings.TrimPrefix(filepath.ToSlash(name), "/"))
}

func (p pathPattern) matchesRel(rel string) bool {
	if p.glob == "" || p.glob == "**" {
		return true
	}
	for ; rel != "" && rel != "." && rel != "/"; rel = path.Dir(rel) {
		if doublestar.MatchUnvalidated(p.glob, rel) {
			return true
		}
	}
	return false
}

// touches reports whether a read or write reaches a path that the pattern covers.
func (p pathPattern) touches(a act) match {
	if slices.ContainsFunc(a.paths, p.matches) {
		return yes
	}
	if !a.tree {
		return no
	}
	result, seen := no, 0
	_ = filepath.WalkDir(a.paths[len(a.paths)-1], func(name string, _ fs.DirEntry, _ error) error { // the command cannot list what we cannot
		if seen++; seen > maxTreeEntries || p.matches(name) {
			result = maybe // the command may have options that leave the file out
			return fs.SkipAll
		}
		return nil
	})
	return result
}

// exactPathRule returns an allow rule for just the path of a read or write.
func exactPathRule(a act) Rule {
	var spec strings.Builder
	for _, c := range strings.TrimPrefix(filepath.ToSlash(a.paths[0]), "/") {
		if strings.ContainsRune(`*?[]{}\`, c) {
			spec.WriteByte('\\')
		}
		spec.WriteRune(c)
	}
	if a.kind == write {
		return Rule{Tool: "Edit", Spec: "//" + spec.String()}
	}
	return Rule{Tool: "Read", Spec: "//" + spec.String()}
}
