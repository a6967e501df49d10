//! The file of a review.
