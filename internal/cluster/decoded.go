package cluster

import (
	"bytes"
	"sync"

	"google.golang.org/protobuf/encoding/protowire"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/apiserver"
)

// decodedServices holds each Service under the bytes that it came as. An apply lists the Services
// many times, and nearly all of them are the same each time.
type decodedServices struct {
	mu      sync.Mutex
	byBytes map[string]*Live
}

type servicePage struct {
	metav1.ListMeta
	services []*Live
}

// protobufPrefix starts each answer that is not JSON.
const protobufPrefix = "k8s\x00"

// The fields of a ServiceList in protobuf.
const (
	metadataField protowire.Number = 1
	itemField     protowire.Number = 2
)

func (d *decodedServices) page(answer rest.Result) (page servicePage, err error) {
	body, err := answer.Raw()
	wrapped, isProtobuf := bytes.CutPrefix(body, []byte(protobufPrefix))
	var envelope runtime.Unknown
	if err == nil && isProtobuf && envelope.Unmarshal(wrapped) == nil && envelope.Kind == "ServiceList" {
		return d.protobufPage(envelope.Raw)
	}
	var list corev1.ServiceList
	err = answer.Into(&list)
	page.ListMeta = list.ListMeta
	for i := range list.Items {
		page.services = append(page.services, newLive(&list.Items[i]))
	}
	return page, err
}

func (d *decodedServices) protobufPage(list []byte) (page servicePage, err error) {
	for len(list) > 0 && err == nil {
		number, _, length := protowire.ConsumeField(list)
		if length < 0 {
			return page, protowire.ParseError(length)
		}
		value, _ := protowire.ConsumeBytes(list[protowire.SizeTag(number):length])
		list = list[length:]
		switch number {
		case metadataField:
			err = page.Unmarshal(value)
		case itemField:
			var live *Live
			live, err = d.service(value)
			page.services = append(page.services, live)
		default:
		}
	}
	return page, err
}

func (d *decodedServices) service(encoded []byte) (*Live, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if live := d.byBytes[string(encoded)]; live != nil {
		return live, nil
	}
	var object corev1.Service
	if err := object.Unmarshal(encoded); err != nil {
		return nil, err
	}
	if object.UID == "" {
		return nil, apiserver.ErrNotKubernetes
	}
	if d.byBytes == nil {
		d.byBytes = map[string]*Live{}
	}
	live := newLive(&object)
	d.byBytes[string(encoded)] = live
	return live, nil
}
