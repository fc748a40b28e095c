package permission

func shellActs(script, _ string) []act { return []act{{kind: run, target: script, unknown: true}} }
