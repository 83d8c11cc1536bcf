// A site's configuration files, as a user would drop them.

export const FILES = {
  "slurm.conf": `# A small teaching cluster\r
ClusterName=orchard\r
SlurmctldHost=head\r
AccountingStoragePass=hunter2\r
SelectType=select/cons_tres\r
SelectTypeParameters=CR_Core\r
GresTypes=gpu\r
Include /etc/slurm/nodes.conf\r
PartitionName=work Nodes=ALL Default=YES MaxTime=4:00:00\r
`,
  "nodes.conf": `NodeName=DEFAULT Sockets=2 CoresPerSocket=4 RealMemory=16000
NodeName=pear[1-2]
NodeName=plum Gres=gpu:2
`,
  "gres.conf": "NodeName=plum Name=gpu File=/dev/nvidia[0-1]\n",
};
