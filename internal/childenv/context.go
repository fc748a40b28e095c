package childenv

import "context"

type contextKey struct{}

// With returns a context that carries "NAME=value" entries to the commands that
// a tool starts. It lets settings reach a tool that was built before they were read.
func With(ctx context.Context, entries []string) context.Context {
	return context.WithValue(ctx, contextKey{}, entries)
}

// From returns the entries given to [With].
func From(ctx context.Context) []string {
	entries, _ := ctx.Value(contextKey{}).([]string)
	return entries
}
