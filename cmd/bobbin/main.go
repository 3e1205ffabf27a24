// Bobbin runs Hadoop YARN on Kubernetes or Apache Mesos.
package main

import (
	"os"

	"github.com/bobbin-project/bobbin/internal/cli"
	"github.com/bobbin-project/bobbin/internal/local/localmesos"
)

func main() {
	localmesos.InitIfAsked()
	os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr))
}
