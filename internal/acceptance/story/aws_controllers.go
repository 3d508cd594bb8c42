package story

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsccm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awslbc"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsnode"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/process"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/scripted/automode"
)

// RunPods gives each Service a Pod until the story ends. Starting a controller does this too.
func (a *AWS) RunPods() {
	a.pods.Do(func() { a.T.Cleanup(awsnode.RunPods(a.Cluster, a.Cloud, a.network)) })
}

// StartCloudProvider runs the real cloud-provider-aws until the story ends.
func (a *AWS) StartCloudProvider() *process.Process {
	a.T.Helper()
	a.RunPods()
	controller, err := awsccm.Start(a.T.Context(), a.T.TempDir(), a.Cluster, a.Cloud)
	a.Must(err)
	a.Supervise(controller)
	return controller
}

// StartAutoMode runs the script of EKS Auto Mode until the story ends.
func (a *AWS) StartAutoMode() *automode.Script {
	a.T.Helper()
	a.RunPods()
	script, err := automode.Start(a.T.Context(), a.Cluster, a.Cloud)
	a.Must(err)
	a.T.Cleanup(script.Stop)
	return script
}

// AWSController is the real AWS Load Balancer Controller. Its methods end the story if they fail.
type AWSController struct {
	// Real returns errors instead, which a hook needs.
	Real *awslbc.Controller

	story *Story
}

// StartController runs the real AWS Load Balancer Controller until the story ends. As its chart installs it, it
// takes every new Service of type LoadBalancer that has no class.
func (a *AWS) StartController() AWSController {
	a.T.Helper()
	return a.StartControllerWith(awslbc.Options{})
}

// StartControllerBesideOthers is [AWS.StartController] without the webhook that takes the Services with no class.
func (a *AWS) StartControllerBesideOthers() AWSController {
	a.T.Helper()
	return a.StartControllerWith(awslbc.Options{NoServiceWebhook: true})
}

// StartControllerWith is [AWS.StartController] with other options.
func (a *AWS) StartControllerWith(options awslbc.Options) AWSController {
	a.T.Helper()
	a.RunPods()
	options.Network = &a.network
	controller, err := awslbc.Start(a.T.Context(), a.T.TempDir(), a.Cluster, a.Cloud, options)
	a.Must(err)
	a.Supervise(controller.Process)
	return AWSController{Real: controller, story: a.Story}
}

// Stop ends the controller. Its webhooks stay, so no Service can be created, and no binding or Ingress written.
func (c AWSController) Stop() { c.Real.Kill() }

// Uninstall ends the controller and removes its webhooks. Its definitions stay.
func (c AWSController) Uninstall() {
	c.story.T.Helper()
	c.story.Must(c.Real.Uninstall(c.story.T.Context()))
}

// Restart starts the controller afresh, with its webhooks, and waits until it has reconciled each of the Services.
func (c AWSController) Restart(services ...string) {
	c.story.T.Helper()
	c.story.Must(c.Real.Resync(c.story.T.Context(), services...))
}

// Reconcile has the running controller, with all that it has cached, reconcile a Service once more.
func (c AWSController) Reconcile(service string) {
	c.story.T.Helper()
	c.story.Must(c.Real.Reconcile(c.story.T.Context(), service))
}

// Bindings returns the TargetGroupBindings of both APIs, less those that the controller made for itself.
func (a *AWS) Bindings() []awslbc.Binding {
	a.T.Helper()
	var all []awslbc.Binding
	for _, api := range []schema.GroupVersionResource{awslbc.Bindings, automode.Bindings} {
		bindings, err := awslbc.ListBindings(a.T.Context(), a.Cluster, api)
		a.Must(client.IgnoreNotFound(err))
		all = append(all, bindings...)
	}
	return slices.DeleteFunc(all, awslbc.Binding.MadeByController)
}

// ClassService returns a Service with a loadBalancerClass: [awslbc.Class] or [automode.Class].
func ClassService(class, name string, annotations map[string]string, ports ...int32) *corev1.Service {
	service := kube.LoadBalancer(name, annotations, ports...)
	service.Spec.LoadBalancerClass = &class
	return service
}
