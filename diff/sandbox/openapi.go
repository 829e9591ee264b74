package sandbox

import (
	"encoding/json"
	"net/http"
	"sync"

	"github.com/emicklei/go-restful/v3"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/kube-openapi/pkg/builder3"
	"k8s.io/kube-openapi/pkg/common"
	"k8s.io/kube-openapi/pkg/common/restfuladapter"
	"k8s.io/kube-openapi/pkg/handler3"
)

const openAPIRoot = "/openapi/v3"

// serveOpenAPI serves the documents of the built-in kinds, by which a MutatingAdmissionPolicy patches an object.
// kube-apiserver builds all of them as it starts. Here one is built when it is asked for.
func serveOpenAPI(handler *genericapiserver.APIServerHandler, config *common.OpenAPIV3Config) {
	index := handler3.OpenAPIV3Discovery{Paths: map[string]handler3.OpenAPIV3DiscoveryGroupVersion{}}
	// A build writes to the definitions, which all documents share.
	var building sync.Mutex
	for _, service := range handler.GoRestfulContainer.RegisteredWebServices() {
		url := openAPIRoot + service.RootPath()
		index.Paths[service.RootPath()[1:]] = handler3.OpenAPIV3DiscoveryGroupVersion{ServerRelativeURL: url}
		build := sync.OnceValues(func() ([]byte, error) {
			building.Lock()
			defer building.Unlock()
			return openAPIDocument(service, config)
		})
		handler.NonGoRestfulMux.HandleFunc(url, func(w http.ResponseWriter, r *http.Request) {
			document, err := build()
			if err != nil {
				responsewriters.InternalError(w, r, err)
				return
			}
			_, _ = w.Write(document)
		})
	}
	handler.NonGoRestfulMux.HandleFunc(openAPIRoot, func(w http.ResponseWriter, _ *http.Request) {
		responsewriters.WriteRawJSON(http.StatusOK, index, w)
	})
}

func openAPIDocument(service *restful.WebService, config *common.OpenAPIV3Config) ([]byte, error) {
	document, err := builder3.BuildOpenAPISpecFromRoutes(restfuladapter.AdaptWebServices([]*restful.WebService{service}), config)
	if err != nil {
		return nil, err
	}
	// A policy reads only the schemas, and the paths are most of a document.
	document.Paths = nil
	return json.Marshal(document)
}
