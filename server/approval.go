package server

import (
	"context"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/permission"
	"github.com/ferrule/ferrule/server/api"
)

// expect gets ready for the answer to an approval, or with nil stops waiting.
// It comes before anyone hears the question, so no answer can be too early.
func (c *conversation) expect(a *ferrule.Approval) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.claim.asked, c.claim.answer = a, make(chan ferrule.Decision, 1)
}

// approve is the session's [ferrule.Approver].
func (c *conversation) approve(ctx context.Context, _ *ferrule.Approval) (ferrule.Decision, error) {
	c.mu.Lock()
	var answer chan ferrule.Decision
	if c.claim != nil && !c.claim.unattended {
		answer = c.claim.answer
	}
	c.mu.Unlock()
	if answer == nil {
		return ferrule.Decision{Message: "it needs approval, which this client cannot give: use the web chat"}, nil
	}
	select {
	case d := <-answer:
		return d, nil
	case <-ctx.Done():
		return ferrule.Decision{}, ctx.Err()
	}
}

// Decide answers the approval that one of p's sessions waits for. Only the
// first answer counts.
func (s *Server) Decide(ctx context.Context, p ferrule.Principal, session, approval string, d ferrule.Decision) error {
	c, err := s.conversation(ctx, p, session)
	if err != nil {
		return err
	}
	defer s.conversations.release(c)
	if s.replicas != nil && c.holder() == nil {
		return s.replicas.ask(ctx, c, note{Kind: noteDecide, Approval: approval, Decision: d}, errNotWaiting(approval))
	}
	return s.decide(ctx, c, approval, d)
}

func errNotWaiting(approval string) error {
	return refuse(api.NotFound, "approval %s is not waiting for an answer", approval)
}

// decide gives the owner's answer to the turn that runs here.
func (s *Server) decide(ctx context.Context, c *conversation, approval string, d ferrule.Decision) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.claim == nil || c.claim.unattended || c.claim.asked == nil || c.claim.asked.ID != approval {
		return errNotWaiting(approval)
	}
	// The mode is the operator's choice. All that a user may do is leave plan mode.
	leavesPlan := c.agent.agent.Policy.Mode == permission.Plan && (d.Mode == permission.Default || d.Mode == permission.AcceptEdits)
	if d.Mode != "" && !leavesPlan {
		return refuse(api.Forbidden, "a client cannot switch to permission mode %s", d.Mode)
	}
	d.By = c.owner
	s.log.InfoContext(ctx, "approval answered", "user", c.owner, "session", c.id, "tool", c.claim.asked.Tool, "allow", d.Allow)
	c.claim.asked = nil
	c.claim.answer <- d
	return nil
}
