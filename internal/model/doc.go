// Package model is the vocabulary that all layers share: what a source can say
// about a node (Observation), and what people are told (Report).
//
// Scripts depend on a report's JSON fields: add, but never rename or remove.
package model
