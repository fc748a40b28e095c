package llm

import "context"

// Unusable returns a model that can be described but not called, as when its
// credentials are missing. Its Check and Generate methods return why.
func Unusable(info Info, why error) Model { return unusable{info, why} }

type unusable struct {
	info Info
	why  error
}

func (m unusable) Info() Info   { return m.info }
func (m unusable) Check() error { return m.why }

func (m unusable) Generate(context.Context, *Request, func(Delta)) (*Response, error) {
	return nil, m.why
}
