//! The options that say what a command is to do or print, where `JobOption` says what a job asks
//! for. Each means what the command that takes it makes of it.

use core::fmt;

macro_rules! define {
    ($($option:ident $name:literal,)*) => {
        /// An option of `squeue`, `sinfo`, `scancel` and their kin. It prints as its long name.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum CommandOption {
            $($option,)*
        }

        impl CommandOption {
            pub const ALL: &[Self] = &[$(Self::$option,)*];

            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$option => $name,)*
                }
            }
        }
    };
}

define! {
    Account "--account",
    Accounts "--accounts",
    All "--all",
    Allocations "--allocations",
    Allusers "--allusers",
    Array "--array",
    Associations "--associations",
    Brief "--brief",
    Delimiter "--delimiter",
    Details "--details",
    Endtime "--endtime",
    Exact "--exact",
    Format "--format",
    Future "--future",
    Help "--help",
    Jobs "--jobs",
    Licenses "--licenses",
    ListReasons "--list-reasons",
    Long "--long",
    LongFormat "--Format",
    Me "--me",
    Name "--name",
    Node "--Node",
    Nodelist "--nodelist",
    Nodes "--nodes",
    Noheader "--noheader",
    Norm "--norm",
    Oneliner "--oneliner",
    OnlyUsers "--Users",
    Parsable "--parsable",
    Parsable2 "--parsable2",
    Partition "--partition",
    Priority "--priority",
    Pty "--pty",
    Qos "--qos",
    Reservation "--reservation",
    Signal "--signal",
    Sort "--sort",
    Start "--start",
    Starttime "--starttime",
    State "--state",
    States "--states",
    Summarize "--summarize",
    Usage "--usage",
    User "--user",
    Users "--users",
    Version "--version",
    Weights "--weights",
    Wrap "--wrap",
}

impl CommandOption {
    /// With one of these, a command prints some text and does nothing else.
    pub const ONLY_PRINTING: [Self; 3] = [Self::Help, Self::Usage, Self::Version];

    /// By its long name in full.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL
            .iter()
            .copied()
            .find(|option| option.name() == name)
    }
}

impl fmt::Display for CommandOption {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name())
    }
}
