//! Why the nodes that fit are not enough, and why the chosen ones won.

#[derive(Clone, Debug, PartialEq)]
pub enum ChoiceObstacle {}

#[derive(Clone, Debug, PartialEq)]
pub enum ChoiceNote {}
