package aws_test

import (
	"fmt"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/tools"
)

const webTargets = "lbfrontend_aws_target_binding.web"

// targetBinding renders a binding of port 8080 of service. arn is an expression.
func targetBinding(arn, service, more string) string {
	return fmt.Sprintf("resource \"lbfrontend_aws_target_binding\" \"web\" {\ntarget_group_arn = %s\nservice = %q\nservice_port = 8080\n%s\n}\n", arn, service, more)
}

func TestAnALBWithARuleAndATargetBindingComesAndGoesInOneRun(t *testing.T) {
	a := story.NewAWS(t)
	a.StartController()
	createBackends(a, "shop/web", "shop/next")
	group := a.ClientGroup("alb", 80)
	peer := a.PeerProvider() + fmt.Sprintf(`
		resource "aws_lb" "web" {
			name            = "web"
			subnets         = [%q, %q]
			security_groups = [%q]
		}
		resource "aws_lb_target_group" "web" {
			name        = "web"
			vpc_id      = %q
			port        = 80
			protocol    = "HTTP"
			target_type = "ip"
		}
		resource "aws_lb_listener" "http" {
			load_balancer_arn = aws_lb.web.arn
			port              = 80
			default_action {
				type = "fixed-response"
				fixed_response {
					content_type = "text/plain"
					status_code  = "404"
				}
			}
		}
		resource "aws_lb_listener_rule" "web" {
			listener_arn = aws_lb_listener.http.arn
			priority     = 10
			condition {
				path_pattern { values = ["/*"] }
			}
			action {
				type             = "forward"
				target_group_arn = aws_lb_target_group.web.arn
			}
		}
	`, a.Public[0], a.Public[1], group, a.Cloud.Network.VPCID)
	more := fmt.Sprintf("allow_from_security_groups = [%q]\nwait_for_targets = true\ndepends_on = [aws_lb_listener_rule.web]", group)
	w := a.Workspace(tools.AWSProvider)

	w.Config(peer + targetBinding("aws_lb_target_group.web.arn", "shop/web", more)).Apply().OK()
	a.Must(a.Reach(story.InternetClient, w.State()["aws_lb.web"]["arn"], 80, "shop/web"))
	a.NoNodeOpen()

	w.Destroy().OK()
	wantBindings(a, 0)
	account := a.Cloud.Account()
	equal(t, "load balancers and target groups", len(account.LoadBalancers)+len(account.TargetGroups), 0)
	equal(t, "the provider's writes to AWS", len(a.Journal.Requests().By(journal.Provider).Writes()), 0)
}

// seedTargetGroup makes somebody else's load balancer, whose port 443 leads to a target group for pods.
func seedTargetGroup(a *story.AWS) (lbARN, groupARN string) {
	a.T.Helper()
	a.OpenNodes()
	lb := a.SeedNLB(journal.Peer, awsapi.LoadBalancer{Name: "edge", Mappings: []awsapi.Mapping{{SubnetID: a.Public[0]}}})
	return lb.ARN, a.SeedTargetGroup(lb, 443)
}

const noRule = "allow_from_security_groups = []"

func TestATargetBindingMovesIsRepairedAndIsImported(t *testing.T) {
	a := story.NewAWS(t)
	a.StartController()
	createBackends(a, "shop/web", "shop/next")
	lb, group := seedTargetGroup(a)
	config := func(service, more string) string { return targetBinding(fmt.Sprintf("%q", group), service, more) }
	w := a.Attached()

	w.Config(a.Provider(story.Without("kubernetes")) + config("shop/web", noRule)).Plan().Does(actions{webTargets: "create"}).Quiet()
	w.Config(config("shop/web", noRule)).Apply().Quiet()
	waitForwarded(a, lb, 443, "shop/web")
	refused(a.Attached().Config(config("shop/next", noRule)), naming("another TargetGroupBinding", "shop/"))

	w.Config(config("shop/next", noRule)).Apply().Quiet()
	waitForwarded(a, lb, 443, "shop/next")
	equal(t, "the name", w.State()[webTargets]["binding_name"], wantBindings(a, 1)[0].Name)
	w.Plan().Empty()

	deleteBinding(a)
	w.Apply().Does(actions{webTargets: "update"}).Warned(naming("gone from the cluster"))
	waitForwarded(a, lb, 443, "shop/next")

	a.Attached().Config(config("shop/next", "") + importBlock(webTargets, w.State()[webTargets]["id"])).Plan().Does(actions{webTargets: "import"})
	a.Attached().Config(config("shop/next", "") + importBlock(webTargets, "shop/next")).Plan().Refused(naming("has no TargetGroupBinding shop/next"))

	a.Cluster.Proxy.Refuse()
	w.Plan().Does(nil).Warned(naming("not checked"))
	w.Destroy().Refused(naming("Cannot reach the cluster"))
	a.Must(a.Cluster.Proxy.Accept())
	w.Destroy().OK()
	wantBindings(a, 0)
}

func TestAMoveThatFailsAfterTheOldBindingIsDeletedCanBeTakenBack(t *testing.T) {
	a := story.NewAWS(t)
	a.StartController()
	createBackends(a, "shop/web", "other/next")
	lb, group := seedTargetGroup(a)
	config := func(service string) string { return targetBinding(fmt.Sprintf("%q", group), service, noRule) }
	w := a.Attached()
	w.Config(config("shop/web")).Apply().OK()
	waitForwarded(a, lb, 443, "shop/web")

	failAfterDeletion(a, 1, w.Config(config("other/next")))
	equal(t, "the Service in the state", w.State()[webTargets]["service"], "other/next")

	w.Config(config("shop/web")).Apply().Does(actions{webTargets: "update"})
	waitForwarded(a, lb, 443, "shop/web")
	w.Plan().Empty()
	w.Destroy().OK()
	wantBindings(a, 0)
}

func TestMovedFromAKubernetesManifest(t *testing.T) {
	a := story.NewAWS(t)
	a.StartController()
	createBackends(a, "shop/web")
	lb, group := seedTargetGroup(a)
	peer := fmt.Sprintf("provider \"kubernetes\" {\nconfig_path = %q\n}\n", a.Cluster.Kubeconfig)
	w := a.Workspace(tools.KubernetesProvider)
	w.Config(peer + fmt.Sprintf(`
		resource "kubernetes_manifest" "web" {
			manifest = {
				apiVersion = "elbv2.k8s.aws/v1beta1"
				kind       = "TargetGroupBinding"
				metadata   = { namespace = "shop", name = "by-hand" }
				spec       = { targetGroupARN = %q, targetType = "ip", serviceRef = { name = "web", port = 8080 } }
			}
			computed_fields = ["spec", "metadata.annotations", "metadata.finalizers"]
		}`, group)).Apply().OK()
	waitForwarded(a, lb, 443, "shop/web")
	before := wantBindings(a, 1)[0].UID

	const moved = "moved {\nfrom = kubernetes_manifest.web\nto = " + webTargets + "\n}\n"
	w.Config(peer + targetBinding(fmt.Sprintf("%q", group), "shop/web", "") + moved).Apply().Does(actions{webTargets: "move"})
	equal(t, "the TargetGroupBinding", wantBindings(a, 1)[0].UID, before)
	w.Plan().Empty()
	w.Destroy().OK()
	wantBindings(a, 0)
}
