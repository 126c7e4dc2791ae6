"""Operations on what is already stored: forgetting it, taking it out, bringing it back."""
