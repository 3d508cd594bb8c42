package kube

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/certs"
)

// User is a way to reach the cluster through the proxy.
type User struct {
	Name  string
	Host  string
	Token string
	// CA is the proxy's certificate, in PEM.
	CA string
	// Kubeconfig is a file that holds the above.
	Kubeconfig string
}

// Config returns the user's settings for client-go.
func (u User) Config() *rest.Config {
	return &rest.Config{Host: u.Host, BearerToken: u.Token, TLSClientConfig: rest.TLSClientConfig{CAData: []byte(u.CA)}, QPS: -1}
}

// Grant is one RBAC rule.
type Grant struct {
	// Namespace is empty for the whole cluster.
	Namespace string
	// Group is empty for the core group.
	Group     string
	Resources []string
	Verbs     []string
	// Names is empty for every object.
	Names []string
}

// ReadNamespace lets a user read the Services and events of one namespace.
func ReadNamespace(namespace string) Grant {
	return Grant{Namespace: namespace, Resources: []string{"services", "events"}, Verbs: []string{"get", "list", "watch"}}
}

// PatchService lets a user get and patch one Service, given as "namespace/name".
func PatchService(service string) Grant {
	namespace, name := split(service)
	return Grant{Namespace: namespace, Resources: []string{"services"}, Verbs: []string{"get", "patch"}, Names: []string{name}}
}

// NewUser returns a user who has these grants and no others. With none, everything but discovery is forbidden.
func (c *Cluster) NewUser(ctx context.Context, grants ...Grant) (User, error) {
	name := fmt.Sprintf("user-%d", c.users.Add(1))
	for i, grant := range grants {
		if err := c.bind(ctx, name, fmt.Sprintf("%s-%d", name, i), grant); err != nil {
			return User{}, fmt.Errorf("granting %v: %w", grant, err)
		}
		if err := c.waitForGrant(ctx, name, grant); err != nil {
			return User{}, err
		}
	}
	return c.addUser(name)
}

func (c *Cluster) bind(ctx context.Context, user, roleName string, grant Grant) error {
	rbac, meta := c.Client.RbacV1(), metav1.ObjectMeta{Name: roleName}
	role := &rbacv1.ClusterRole{ObjectMeta: meta, Rules: []rbacv1.PolicyRule{{
		APIGroups: []string{grant.Group}, Resources: grant.Resources, Verbs: grant.Verbs, ResourceNames: grant.Names,
	}}}
	if _, err := rbac.ClusterRoles().Create(ctx, role, metav1.CreateOptions{}); err != nil {
		return err
	}
	subjects := []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: user}}
	roleRef := rbacv1.RoleRef{Kind: "ClusterRole", Name: roleName}
	if grant.Namespace == "" {
		binding := &rbacv1.ClusterRoleBinding{ObjectMeta: meta, Subjects: subjects, RoleRef: roleRef}
		_, err := rbac.ClusterRoleBindings().Create(ctx, binding, metav1.CreateOptions{})
		return err
	}
	if err := c.EnsureNamespace(ctx, grant.Namespace); err != nil {
		return err
	}
	binding := &rbacv1.RoleBinding{ObjectMeta: meta, Subjects: subjects, RoleRef: roleRef}
	_, err := rbac.RoleBindings(grant.Namespace).Create(ctx, binding, metav1.CreateOptions{})
	return err
}

// waitForGrant waits for the authorizer, which learns of roles through a watch.
func (c *Cluster) waitForGrant(ctx context.Context, user string, grant Grant) error {
	attributes := &authorizationv1.ResourceAttributes{
		Namespace: grant.Namespace, Group: grant.Group, Resource: grant.Resources[0], Verb: grant.Verbs[0],
	}
	if len(grant.Names) > 0 {
		attributes.Name = grant.Names[0]
	}
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{User: user, ResourceAttributes: attributes}}
	return Eventually(ctx, "a grant to "+user, func(ctx context.Context) error {
		answer, err := c.Client.AuthorizationV1().SubjectAccessReviews().Create(ctx, review, metav1.CreateOptions{})
		if err == nil && !answer.Status.Allowed {
			return errors.New("still forbidden")
		}
		return err
	})
}

// addUser makes a user whom the proxy impersonates. The API server then applies that user's grants alone.
func (c *Cluster) addUser(userName string, groups ...string) (User, error) {
	upstream := rest.CopyConfig(c.Config)
	upstream.Impersonate = rest.ImpersonationConfig{UserName: userName, Groups: groups}
	transport, err := rest.TransportFor(upstream)
	if err != nil {
		return User{}, err
	}
	user := User{
		Name: userName, Host: c.Proxy.URL(), Token: rand.Text(), CA: string(certs.Loopback().PEM),
		Kubeconfig: filepath.Join(c.dir, userName+".kubeconfig"),
	}
	c.Proxy.admit(user, transport)

	const name = "testbed"
	return user, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: user.Host, CertificateAuthorityData: []byte(user.CA)}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: user.Token}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}, user.Kubeconfig)
}
