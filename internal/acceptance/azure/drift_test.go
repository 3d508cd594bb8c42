package azure_test

import (
	"context"
	"errors"
	"sync"
	"syscall"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
)

func TestDriftSaysWhatHappened(t *testing.T) {
	w := newWorld(t)
	ip, _ := w.publicIP("web")
	main := w.inline("main").with(args{"rules": args{"ssh": tcp(22), "git": tcp(2222)}})
	workspace := w.Workspace().Config(block(loadBalancer, w.shared().with(args{"frontends": args{"main": main}})) +
		block(frontend, w.onPublicIP(ip).with(args{"load_balancer_id": expr(loadBalancer + ".id")})))
	workspace.Apply().OK()
	pin := func() string { return arm.ChildID(w.public, arm.NATRules, workspace.State()[frontend]["pin_name"]) }

	ssh, git := w.ownRule(w.public, 22).Name(), w.ownRule(w.public, 2222).Name()
	w.azure.Hand.Delete(pin())
	w.azure.Hand.Edit(w.public, func(lb arm.Doc) { lb.Remove(arm.Rules, git).Child(arm.Rules, ssh).Set("properties.backendPort", 23) })
	workspace.Apply().OK().Warned(
		naming("The pin was removed outside Terraform", `frontend "web"`, "adds the pin again"),
		naming("A rule was removed outside Terraform", `"git"`), naming("A rule was changed outside Terraform", `"ssh"`),
	)
	workspace.Plan().Empty()

	w.azure.Hand.Delete(pin())
	w.azure.Hand.Edit(w.public, func(lb arm.Doc) { lb.Remove(arm.Frontends, "web") })
	workspace.Apply().OK().Warned(naming("The frontend was removed outside Terraform", `"web"`, "creates it again"))
	workspace.Plan().Empty()

	w.azure.Hand.Delete(w.public)
	workspace.Plan().OK().Warned(naming("The load balancer was deleted outside Terraform"))
}

func TestDriftOfARetainedAddressSaysWhatHappened(t *testing.T) {
	w := newWorld(t)
	service := w.serve("default/web")
	w.azure.AllowUntagging(service.PublicIPID)
	workspace := w.Workspace().Config(block(serviceFrontend, w.ofService(service.Name).with(args{"retain": "frontend"})))
	workspace.Apply().OK()

	w.azure.Hand.Delete(arm.ChildID(w.public, arm.NATRules, workspace.State()[serviceFrontend]["pin_name"]))
	w.azure.Hand.Edit(service.PublicIPID, func(ip arm.Doc) { ip.SetTag(ownerTag, service.Name) })
	workspace.Apply().OK().Warned(naming("The pin was removed outside Terraform"), naming("no longer retained", service.Address, "removes the tags"))
	workspace.Plan().Empty()
}

// The write runs in a queue, under a context that is no resource's own.
func TestAnInterruptListsTheWrite(t *testing.T) {
	w := newWorld(t)
	w.makePublic()
	first, _ := w.publicIP("web")
	second, _ := w.publicIP("api")
	workspace := w.Workspace().Config(block(frontend, w.onPublicIP(first)) + block(frontend+"2", w.onPublicIP(second).with(args{"name": "api"})))
	reached, proceed := make(chan struct{}), make(chan struct{})
	release := sync.OnceFunc(func() { close(proceed) })
	defer release()
	w.azure.Cloud.BeforeNext(providerWrite, func() {
		close(reached)
		<-proceed
	})

	defer w.BeginApply()()
	running, err := workspace.Folder.Start(t.Context(), "apply", "-auto-approve")
	w.Must(err)
	<-reached
	w.Must(running.Process.Signal(syscall.SIGINT))
	result := running.Wait()
	release()
	w.Must(wait.Until(t.Context(), "Azure to carry out the write", func(context.Context) error {
		if len(w.terraforms(w.public, arm.NATRules)) == 0 {
			return wait.Again(errors.New("there is no pin yet"))
		}
		return nil
	}))
	if listed := result.Diagnostics.Where(naming("interrupted", "already sent", `update load balancer "`+w.azure.Name).Matches); len(listed) == 0 {
		t.Errorf("no error lists the write:\n%s", result.Diagnostics)
	}
}
