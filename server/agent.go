package server

import (
	"cmp"
	"errors"
	"slices"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/server/api"
)

// An Agent is an agent with what the web chat offers around it.
type Agent struct {
	*ferrule.Agent

	Models  []llm.Model // what people can choose beside its own
	Actions []api.Action
	// ActionTools are for actions alone. The model is not given them.
	ActionTools []*ferrule.Tool

	// Turns limits its turns and actions in flight. Zero leaves only the server's limits.
	Turns int

	Note  string // a few words on what it is connected to
	Setup string // Markdown that says how to connect a model, shown while none works
}

// A served agent is ready to use, and described for clients.
type served struct {
	agent  ferrule.Agent
	info   api.Agent
	models map[string]choice
	turns  int
	tools  []*ferrule.Tool // that actions can use, beside those of toolsets
}

type choice struct {
	llm.Model
	unusable error
}

func (s *Server) prepare(a *Agent) (*served, error) {
	if a.Model == nil {
		return nil, errors.New("it has no model")
	}
	if err := checkActions(a.Actions); err != nil {
		return nil, err
	}
	v := &served{agent: *a.Agent, models: map[string]choice{}, info: api.Agent{
		Name: a.Name, Description: a.Description, Note: a.Note, Model: a.Model.Info().ID, Actions: a.Actions,
	}}
	v.agent.Store, v.tools = underClaim{s.store}, slices.Concat(a.ActionTools, a.Tools)
	v.turns = min(cmp.Or(a.Turns, s.limits.Turns), s.limits.Turns)

	// A daily limit needs prices just as the agent's own does.
	trial := v.agent
	trial.Limits.Cost = cmp.Or(trial.Limits.Cost, s.limits.DailySpend)
	for _, m := range slices.Concat([]llm.Model{a.Model}, a.Models) {
		info := m.Info()
		if _, listed := v.models[info.ID]; listed {
			continue
		}
		trial.Model = m
		c := choice{m, trial.Check()}
		v.models[info.ID] = c
		at := len(v.info.Models)
		if _, isAuto := m.(llm.Ladder); isAuto {
			at = 0
		}
		v.info.Models = slices.Insert(v.info.Models, at, api.Model{
			ID: info.ID, Name: cmp.Or(info.Name, info.ID), Provider: info.Provider, Available: c.unusable == nil,
		})
	}
	if !slices.ContainsFunc(v.info.Models, func(m api.Model) bool { return m.Available }) {
		v.info.Setup = cmp.Or(a.Setup, v.models[v.info.Model].unusable.Error())
	}
	return v, nil
}

// agent finds an agent by name. No name means the first.
func (s *Server) agent(name string) (*served, error) {
	for _, a := range s.agents {
		if name == "" || a.info.Name == name {
			return a, nil
		}
	}
	return nil, refuse(api.NotFound, "this server has no agent named %q", name)
}

// model finds a model that can be used. No ID means the agent's own.
func (a *served) model(id string) (llm.Model, error) {
	id = cmp.Or(id, a.info.Model)
	c, ok := a.models[id]
	if !ok {
		info, _ := llm.Lookup(id)
		if c, ok = a.models[info.ID]; !ok {
			return nil, refuse(api.BadRequest, "model %q is not offered here: GET /models lists those that are", id)
		}
	}
	return c.Model, c.unusable
}
