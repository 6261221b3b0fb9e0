package catalog

// Name identifies a problem. People alert on these, so they never change.
type Name string

// The built-in problems. problems/*.yaml declares each one.
const (
	StaticPodStrayFile        Name = "StaticPodStrayFile"
	StaticPodDuplicate        Name = "StaticPodDuplicate"
	StaticPodInvalid          Name = "StaticPodInvalid"
	StaticPodBadCommand       Name = "StaticPodBadCommand"
	StaticPodMissing          Name = "StaticPodMissing"
	StaticPodStale            Name = "StaticPodStale"
	StaticPodCrashLoop        Name = "StaticPodCrashLoop"
	StaticPodInstallerFailing Name = "StaticPodInstallerFailing"

	ExecProbeHang       Name = "ExecProbeHang"
	ExecProcessLeak     Name = "ExecProcessLeak"
	RuntimeUnresponsive Name = "RuntimeUnresponsive"
	PLEGUnhealthy       Name = "PLEGUnhealthy"
	ContainerCrashLoop  Name = "ContainerCrashLoop"
	PodNetworkFailing   Name = "PodNetworkFailing"

	KubeletDown          Name = "KubeletDown"
	NodeHeartbeatFailing Name = "NodeHeartbeatFailing"
	PodEviction          Name = "PodEviction"

	APIServerTimeout       Name = "APIServerTimeout"
	APIServerRefused       Name = "APIServerRefused"
	APIServerNotReady      Name = "APIServerNotReady"
	APIEndpointUnreachable Name = "APIEndpointUnreachable"
	LoopbackBroken         Name = "LoopbackBroken"
	LeaderElectionLost     Name = "LeaderElectionLost"

	EtcdMemberDown     Name = "EtcdMemberDown"
	EtcdUnreachable    Name = "EtcdUnreachable"
	EtcdNoLeader       Name = "EtcdNoLeader"
	EtcdQuorumLost     Name = "EtcdQuorumLost"
	EtcdRequestTimeout Name = "EtcdRequestTimeout"
	EtcdSlow           Name = "EtcdSlow"
	EtcdNoSpace        Name = "EtcdNoSpace"
	EtcdDataCorrupt    Name = "EtcdDataCorrupt"

	CertificateNameMismatch Name = "CertificateNameMismatch"
	CertificateExpired      Name = "CertificateExpired"
	CertificateExpiring     Name = "CertificateExpiring"
	CertificateRejected     Name = "CertificateRejected"
	ClockSkew               Name = "ClockSkew"

	MachineConfigDegraded   Name = "MachineConfigDegraded"
	ClusterOperatorDegraded Name = "ClusterOperatorDegraded"
	PlannedReboot           Name = "PlannedReboot"

	KernelOOMKill      Name = "KernelOOMKill"
	KernelTaskHung     Name = "KernelTaskHung"
	KernelOops         Name = "KernelOops"
	HardwareError      Name = "HardwareError"
	FilesystemError    Name = "FilesystemError"
	FilesystemReadOnly Name = "FilesystemReadOnly"
	DiskFull           Name = "DiskFull"
	ConntrackFull      Name = "ConntrackFull"
	InotifyExhausted   Name = "InotifyExhausted"
	PIDExhausted       Name = "PIDExhausted"

	SourceFailing Name = "SourceFailing"
)

// EtcdPeerPrefix and a member's ID make the subject of an EtcdMemberDown that is
// about another node's member.
const EtcdPeerPrefix = "peer "
