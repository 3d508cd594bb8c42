package siblings

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

const vacancyPoll = 20 * time.Millisecond

// Vacancies lets one resource take what another gives up in the same apply, as when a for_each key is renamed.
// Terraform starts the two side by side.
type Vacancies struct {
	// grace is how long to wait for a resource that has not begun.
	grace time.Duration

	mu sync.Mutex
	// working counts the destroys and updates under way, and freed those that have succeeded.
	working, freed int
	// missed are the things that a resource has waited for in vain.
	missed map[string]bool
}

// Take runs an attempt. While only obstacles refuse it, it runs again each time that another resource may have freed them.
func (r *Run) Take(ctx context.Context, attempt func() error) error {
	for {
		seen := r.Vacancies.freedSoFar()
		err := attempt()
		obstacles := refusal.Obstacles(err)
		if len(obstacles) == 0 || !r.Vacancies.await(ctx, seen, obstacles) {
			return r.Roster.Explain(err)
		}
	}
}

// Update is Take for an attempt that may also free something.
func (r *Run) Update(ctx context.Context, attempt func() error) error {
	return r.Take(ctx, func() error { return r.Vacancies.work("", attempt) })
}

// Destroy runs the destroy of a thing. It refuses if another resource has already failed to take the
// thing, since nothing would then put it back.
func (r *Run) Destroy(id string, destroy func() error) error { return r.Vacancies.work(id, destroy) }

func (v *Vacancies) work(destroyed string, do func() error) error {
	v.mu.Lock()
	if v.missed[destroyed] {
		v.mu.Unlock()
		return keptForSuccessor(destroyed)
	}
	v.working++
	v.mu.Unlock()

	err := do()

	v.mu.Lock()
	defer v.mu.Unlock()
	v.working--
	if err == nil {
		v.freed++
	}
	return err
}

// Begun reports whether a destroy or an update has begun. What a plan check reads may then be half way changed.
func (v *Vacancies) Begun() bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.working+v.freed > 0
}

func (v *Vacancies) freedSoFar() int {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.freed
}

// await reports whether something was freed. It gives up once nothing has been under way for the time of grace.
func (v *Vacancies) await(ctx context.Context, seen int, obstacles []string) bool {
	for lastBusy := time.Now(); ; time.Sleep(vacancyPoll) {
		v.mu.Lock()
		if v.working > 0 {
			lastBusy = time.Now()
		}
		freed := v.freed != seen && ctx.Err() == nil
		inVain := !freed && (ctx.Err() != nil || v.working == 0 && time.Since(lastBusy) >= v.grace)
		if inVain {
			v.miss(obstacles)
		}
		v.mu.Unlock()
		if freed || inVain {
			return freed
		}
	}
}

func (v *Vacancies) miss(obstacles []string) {
	if v.missed == nil {
		v.missed = map[string]bool{}
	}
	for _, id := range obstacles {
		v.missed[id] = true
	}
}

func keptForSuccessor(id string) error {
	return &refusal.Error{
		Summary: "Not destroyed, because the new resource failed",
		Detail: fmt.Sprintf("Another resource in this apply asked for %s. It failed, because this destroy had not started yet. "+
			"This resource stays, so that its ports keep working.", id),
		Cure: "If you renamed the resource, add a moved block. If not, destroy it first with -target, and then apply again.",
	}
}

// Explain corrects the advice of refusals whose obstacle is in the state, and so cannot be imported.
func (r *Roster) Explain(err error) error {
	return refusal.Map(err, func(refused *refusal.Error) {
		if id := refused.Obstacle.ID; id != "" && r.Stored(id) {
			refused.Cure = "This configuration manages it already. " + DestroyFirst + " If not, choose another value."
		}
	})
}
