// Pyroscope's own handler of pushes, in front of a back end that only prints what it takes.
// Each request first uses up one of the arguments, which are errors as CODE:MESSAGE.
package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"strings"

	"connectrpc.com/connect"
	pprof "github.com/grafana/pyroscope/api/gen/proto/go/google/v1"
	push "github.com/grafana/pyroscope/api/gen/proto/go/push/v1"
	"github.com/grafana/pyroscope/api/gen/proto/go/push/v1/pushv1connect"
)

type backEnd struct{ failures chan string }

type summary struct {
	Labels  map[string]string `json:"labels"`
	Bytes   int               `json:"bytes"`
	Samples int64             `json:"samples"`
}

func summarize(series *push.RawProfileSeries, packed []byte) (summary, error) {
	result := summary{Labels: map[string]string{}}
	for _, label := range series.Labels {
		result.Labels[label.Name] = label.Value
	}
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return result, err
	}
	plain, err := io.ReadAll(reader)
	if err != nil {
		return result, err
	}
	var profile pprof.Profile
	err = profile.UnmarshalVT(plain)
	for _, sample := range profile.Sample {
		result.Samples += sample.Value[0]
	}
	result.Bytes = len(plain)
	return result, err
}

func errorOf(failure string) error {
	name, message, _ := strings.Cut(failure, ":")
	var code connect.Code
	if err := code.UnmarshalText([]byte(name)); err != nil {
		log.Fatal(err)
	}
	return connect.NewError(code, errors.New(message))
}

func (b backEnd) Push(
	_ context.Context, request *connect.Request[push.PushRequest],
) (*connect.Response[push.PushResponse], error) {
	if failure, isLeft := <-b.failures; isLeft {
		return nil, errorOf(failure)
	}
	for _, series := range request.Msg.Series {
		for _, sample := range series.Samples {
			taken, err := summarize(series, sample.RawProfile)
			if err != nil {
				return nil, connect.NewError(connect.CodeInvalidArgument, err)
			}
			if err := json.NewEncoder(os.Stdout).Encode(taken); err != nil {
				return nil, err
			}
		}
	}
	return connect.NewResponse(&push.PushResponse{}), nil
}

func main() {
	failures := make(chan string, len(os.Args))
	for _, failure := range os.Args[1:] {
		failures <- failure
	}
	close(failures)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("http://%s\n", listener.Addr())
	http.Handle(pushv1connect.NewPusherServiceHandler(backEnd{failures}))
	log.Fatal(http.Serve(listener, nil))
}
