mod examples;
mod matching;
