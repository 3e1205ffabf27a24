// Package ipcpb holds the headers and the SASL messages of Hadoop IPC. It is generated from ipc.proto.
package ipcpb
